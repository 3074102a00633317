/** Tracks the tool outputs that are stored without their middle, which a search therefore cannot cover. */
import type { SqliteConnection } from "../lib/sqlite-connection.ts";
import type { SessionId, TurnNumber } from "./ids.ts";

/** Maps each session that has truncated outputs to their count. */
export function countTruncatedOutputs(store: SqliteConnection): Map<SessionId, number> {
  return new Map(store.queryTuples<[SessionId, number]>("SELECT session, count(*) FROM truncated_outputs GROUP BY 1"));
}

export function setOutputTruncated(
  store: SqliteConnection,
  sessionId: SessionId,
  turn: TurnNumber,
  isTruncated: boolean,
): void {
  const sql = isTruncated
    ? "INSERT OR IGNORE INTO truncated_outputs VALUES (?, ?)"
    : "DELETE FROM truncated_outputs WHERE session = ? AND turn = ?";
  store.run(sql, sessionId, turn);
}
