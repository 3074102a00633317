/** Reads a session, or a range of its turns. */
import { type FullOutputReader, type OpenRequest, openSession, type SessionPage } from "../sessions/open.ts";
import { parseFilters } from "../sessions/scope.ts";
import type { AppContext, IndexFreshness } from "./context.ts";
import { getFreshness, type RefreshedIndex, withAppIndex } from "./with-index.ts";

export interface OpenResult extends IndexFreshness {
  /** Undefined when the request has no target and no session passes its filters. */
  page?: SessionPage;
}

/** Loaded on demand, since it imports the archive. */
const readFullOutputs: FullOutputReader = async (...args) =>
  (await import("./full-output.ts")).readFullOutputs(...args);

export function openSessionPage(index: RefreshedIndex, request: OpenRequest): OpenResult {
  return { ...getFreshness(index), page: openSession(index, request, readFullOutputs) };
}

/** The page's turns are read lazily, so only inside `callback`, which runs again after a recovery (see `withIndex`). */
export function withSessionPage<Result>(
  context: AppContext,
  request: OpenRequest,
  callback: (result: OpenResult) => Promise<Result>,
): Promise<Result> {
  parseFilters(request.filters);
  return withAppIndex(context, [], (index) => callback(openSessionPage(index, request)));
}
