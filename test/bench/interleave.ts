/** Runs several cases in turn, so that drift in CPU speed affects all of them equally. */
import { getErrorMessage } from "../../src/lib/errors.ts";
import { type Cell, type Cells, getMedian } from "./results.ts";

export type Sample = Pick<Cell, "peakMb" | "caveat"> & { ms: number };

/** The warm-up run fills caches and measures memory. Its time counts only if it is the only run. */
export type BenchmarkCase = (isWarmup: boolean) => Sample | Promise<Sample>;

export interface RunLimits {
  runs: number;
  seconds: number;
}

/** For a job that cannot be repeated. */
export const SINGLE_RUN: RunLimits = { runs: 0, seconds: 0 };

interface CaseState {
  name: string;
  run: BenchmarkCase;
  samples: Sample[];
  failure?: string;
}

function toCell({ samples, failure }: CaseState): Cell {
  if (failure) return { failure };
  const durations = (samples.length > 1 ? samples.slice(1) : samples).map(({ ms }) => ms);
  const peaks = samples.flatMap(({ peakMb }) => peakMb ?? []);
  return {
    ms: getMedian(durations),
    samples: durations,
    peakMb: peaks.length > 0 ? Math.max(...peaks) : undefined,
    caveat: samples.find(({ caveat }) => caveat)?.caveat,
  };
}

export async function runInterleaved(
  cases: Record<string, BenchmarkCase | undefined>,
  { runs, seconds }: RunLimits,
): Promise<Cells> {
  const states = Object.entries(cases).flatMap(([name, trial]): CaseState[] =>
    trial ? [{ name, run: trial, samples: [] }] : [],
  );
  const isWithinBudget = ({ samples }: CaseState): boolean =>
    samples.reduce((sum, { ms }) => sum + ms, 0) <= seconds * 1000;
  for (let round = 0; round <= runs; round++) {
    // Reversing the order keeps any one case from always following the most expensive one.
    for (const state of round % 2 === 0 ? states : states.toReversed()) {
      if (state.failure || !isWithinBudget(state)) continue;
      try {
        state.samples.push(await state.run(round === 0));
      } catch (error) {
        state.failure = getErrorMessage(error);
      }
    }
  }
  return Object.fromEntries(states.map((state) => [state.name, toCell(state)]));
}
