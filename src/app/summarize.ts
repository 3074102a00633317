/** A search whose hits a model summarizes. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Environment } from "../core/environment.ts";
import { getSummaryTimeoutSeconds, type Summaries, type SummaryOptions, summarizeHits } from "../summary/summarize.ts";
import type { AppContext } from "./context.ts";
import { type AppSearchRequest, type AppSearchResult, searchOpenIndex, withSearchIndex } from "./search.ts";

export interface SummaryRequest extends Omit<SummaryOptions, "timeoutSeconds"> {
  search: AppSearchRequest;
  /** Called before the model starts, which may take `timeoutSeconds`. */
  onStart?(timeoutSeconds: number): void;
}

/** `summaries` is undefined if there was no hit, or no backend worked. */
export type SummarizedResult = AppSearchResult & { summaries?: Summaries };

/** The same hits as the model gets them: always masked, and with their neighboring turns. */
function buildModelRequest(request: AppSearchRequest): AppSearchRequest {
  let { budget } = request;
  if (budget && !request.context) {
    // Neighbors that are not printed cost nothing, so that the model reads the same hits as the user.
    const { measureHit } = budget;
    budget = { ...budget, measureHit: (hit) => measureHit({ ...hit, context: undefined }) };
  }
  return { ...request, context: true, reveal: false, budget };
}

/** LLM CLIs run in a directory below the data directory, which the demo must not create. */
async function withBackendEnvironment<Result>(
  { environment, isDemo }: AppContext,
  callback: (environment: Environment) => Promise<Result>,
): Promise<Result> {
  if (!isDemo) return callback(environment);
  const dataDirectory = mkdtempSync(join(tmpdir(), "hark-demo-"));
  try {
    return await callback({ ...environment, dataDirectory });
  } finally {
    rmSync(dataDirectory, { recursive: true, force: true });
  }
}

export async function searchAndSummarize(
  context: AppContext,
  { search, onStart, ...options }: SummaryRequest,
): Promise<SummarizedResult> {
  const timeoutSeconds = getSummaryTimeoutSeconds(context.environment);
  const { result, modelInput } = await withSearchIndex(context, search, async (index) => ({
    result: await searchOpenIndex(index, search),
    modelInput: await searchOpenIndex(index, buildModelRequest(search)),
  }));
  if (modelInput.total.hits === 0) return result;

  // The index is closed by now, since a model may take minutes.
  onStart?.(timeoutSeconds);
  const { summaries, notes } = await withBackendEnvironment(context, (environment) =>
    summarizeHits(environment, modelInput, { ...options, timeoutSeconds }),
  );
  return { ...result, summaries, notes: [...result.notes, ...notes] };
}
