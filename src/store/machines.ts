/** The index's record of which machine a session came from. */
import { toRemotePath } from "../core/machine.ts";
import type { Store } from "./database.ts";
import type { SessionId } from "./ids.ts";

export function findSessionMachine(store: Store, id: SessionId): string | undefined {
  return store.queryValue<string | null>("SELECT machine FROM sessions WHERE id = ?", id) ?? undefined;
}

/** Counts the sessions that this machine does not also have. */
export function countSessionsByMachine(store: Store): Map<string, number> {
  const sql = "SELECT machine, count(*) FROM sessions WHERE machine IS NOT NULL AND turn_count > 0 GROUP BY machine";
  return new Map(store.queryTuples<[string, number]>(sql));
}

export function unlinkMachineSources(store: Store, id: SessionId, machine: string): void {
  const sql =
    "DELETE FROM session_sources WHERE session = ? AND source IN (SELECT id FROM sources WHERE instr(path, ?) = 1)";
  store.run(sql, id, toRemotePath(machine, ""));
}
