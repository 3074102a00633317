/** The `session-start` hook. */
import { loadExclusions } from "../../core/exclusions.ts";
import { maskSecrets } from "../../core/secrets.ts";
import { refreshIndex } from "../../ingest/refresh.ts";
import { requestBackgroundWork } from "../../maintenance/background.ts";
import { type Recap, readPlanAndDecisions } from "../../sessions/recap.ts";
import type { SessionView } from "../../sessions/result.ts";
import { buildSessionView, buildTurnView } from "../../sessions/views.ts";
import type { SessionRow } from "../../store/sessions.ts";
import { SessionReader } from "../../store/turns/session-reader.ts";
import type { RefreshedIndex } from "../with-index.ts";
import { findCallerRow, type HookCaller, isRowExcluded, listProjectSessions } from "./hook-index.ts";

export interface LastSession extends SessionView {
  /** The start of the last reply, or of a later prompt that got none. */
  lastText?: string;
}

export type SessionState = Pick<SessionView, "ref"> & Pick<Recap, "plan" | "decisions">;

const SESSION_COUNT = 3;
const MAX_LAST_TEXT_CHARS = 400;
/** A refresh reads the newest transcripts first, and leaves the rest to the background process. */
const START_REFRESH_BUDGET_MS = 100;
/** The session may not have been read at all yet, and a compaction itself takes far longer. */
const COMPACTION_REFRESH_BUDGET_MS = 1500;

async function readNewestTranscripts(index: RefreshedIndex, budgetMs: number): Promise<void> {
  const result = await refreshIndex(index.store, index.environment, { partitions: [], budgetMs, lockTimeoutMs: 0 });
  index.hasBackgroundWork = requestBackgroundWork(index.environment, result, []);
}

function readLastText({ store }: RefreshedIndex, row: SessionRow): string | undefined {
  const reader = new SessionReader(store, row.id);
  for (let turn = row.turnCount; turn >= 1; turn--) {
    const role = reader.getRole(turn);
    if (role === "assistant" || role === "user")
      return buildTurnView(row, turn, reader.getTurn(turn), maskSecrets, MAX_LAST_TEXT_CHARS).text;
  }
  return undefined;
}

export async function listLastSessions(index: RefreshedIndex, caller: HookCaller): Promise<LastSession[]> {
  await readNewestTranscripts(index, START_REFRESH_BUDGET_MS);
  return index.store.withSnapshot(() => {
    const rows = listProjectSessions(index, caller).filter(({ parent }) => !parent);
    return rows
      .slice(0, SESSION_COUNT)
      .map((row) => ({ ...buildSessionView(index, row, maskSecrets), lastText: readLastText(index, row) }));
  });
}

/** Returns the caller's own plan and decisions, in about `maxChars`. */
export async function readSessionState(
  index: RefreshedIndex,
  caller: HookCaller,
  maxChars: number,
): Promise<SessionState | undefined> {
  await readNewestTranscripts(index, COMPACTION_REFRESH_BUDGET_MS);
  const row = findCallerRow(index, caller);
  if (!row || isRowExcluded(loadExclusions(index.environment), row)) return undefined;
  return { ref: row.ref, ...readPlanAndDecisions(index, row, maskSecrets, maxChars) };
}
