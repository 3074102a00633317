/** Condenses a session to what is needed to continue its work. */
import { createMask } from "../core/secrets.ts";
import { prepareRecap, type Recap } from "../sessions/recap.ts";
import { resolveRef } from "../sessions/refs.ts";
import type { SessionView } from "../sessions/result.ts";
import { buildSessionView } from "../sessions/views.ts";
import type { AppContext, IndexFreshness } from "./context.ts";
import { resolveSelectedRef, type SessionSelector } from "./session-selector.ts";
import { getFreshness, withAppIndex } from "./with-index.ts";

export interface RecapResult extends IndexFreshness {
  session: SessionView & { recap: Recap };
}

export interface RecapBudget {
  /** The limit on the printed recap, in the unit of `measureResult`. A character measures at least 1. */
  maxSize: number;
  measureResult(result: RecapResult): number;
}

export interface AppRecapRequest extends SessionSelector {
  reveal?: boolean;
  /** Without it, nothing is cut or omitted. */
  budget?: RecapBudget;
}

/** Gives the best budget to within 1/128 of the limit. */
const BISECTION_STEPS = 7;

/** Returns the fullest result that fits. The front end's headings and escapes are unknown here, so it bisects. */
function findFittingResult(buildResult: (budgetChars: number) => RecapResult, budget: RecapBudget): RecapResult {
  const fitsBudget = (result: RecapResult): boolean => budget.measureResult(result) <= budget.maxSize;
  const uncutResult = buildResult(Infinity);
  if (fitsBudget(uncutResult)) return uncutResult;
  let budgetChars = 0;
  for (let step = 1; step <= BISECTION_STEPS; step++) {
    const candidateChars = budgetChars + budget.maxSize / 2 ** step;
    if (fitsBudget(buildResult(candidateChars))) budgetChars = candidateChars;
  }
  return buildResult(budgetChars);
}

export function getRecap(context: AppContext, request: AppRecapRequest): Promise<RecapResult> {
  const { budget } = request;
  const mask = createMask(request.reveal);
  return withAppIndex(context, [], (index) =>
    index.store.withSnapshot(() => {
      const row = resolveRef(index, resolveSelectedRef(index, request));
      const session = buildSessionView(index, row, mask);
      const buildRecap = prepareRecap(index, row, mask, budget?.maxSize ?? Infinity);
      const buildResult = (budgetChars: number): RecapResult => ({
        ...getFreshness(index),
        session: { ...session, recap: buildRecap(budgetChars) },
      });
      return budget ? findFittingResult(buildResult, budget) : buildResult(Infinity);
    }),
  );
}
