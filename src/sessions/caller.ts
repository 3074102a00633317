/** Identifies the session whose agent is running hark. */
import { isatty } from "node:tty";
import { ADAPTERS } from "../adapters/registry.ts";
import type { Adapter, CallerDetection } from "../adapters/types.ts";
import type { Home } from "../core/environment.ts";
import { STDOUT } from "../lib/stdio.ts";
import type { IndexContext } from "../store/context.ts";
import { findSessionsByRefOrId, listProjects, listSessionRows, listSubagentIds } from "../store/sessions.ts";
import { isWithinDirectory } from "./paths.ts";

/** If a harness exports no session ID, the caller is assumed to be a session that was active this recently. */
const MAX_CALLER_IDLE_MS = 10 * 60 * 1000;

/** An editor extension also sets the flag in the user's own terminals, so it is ignored if stdout is a terminal. */
function isCallerFlagSet(caller: CallerDetection, env: Home["env"]): boolean {
  const { callerFlagVariable, overridingVariables = [] } = caller;
  if (!callerFlagVariable || !env[callerFlagVariable]) return false;
  return !overridingVariables.some((variable) => env[variable]) && !isatty(STDOUT);
}

function listCallerNativeIds({ store, environment }: IndexContext, { name, caller = {} }: Adapter): string[] {
  const { env } = environment.home;
  const nativeIds = (caller.sessionVariables ?? []).map((variable) => env[variable]?.trim() ?? "").filter(Boolean);
  if (nativeIds.length > 0 || !isCallerFlagSet(caller, env)) return nativeIds;
  const projects = listProjects(store).filter((project) => isWithinDirectory(project, environment.cwd));
  const [newestRow] = listSessionRows(store, { harnesses: [name], projects, since: Date.now() - MAX_CALLER_IDLE_MS });
  return newestRow ? [newestRow.parent ?? newestRow.nativeId] : [];
}

/** Returns the IDs of the calling session and its subagents. */
export function findCallerSessions(context: IndexContext): number[] {
  const { store } = context;
  return ADAPTERS.flatMap((adapter) =>
    listCallerNativeIds(context, adapter).flatMap((nativeId) => {
      // If several machines have this native ID, the caller is the most recently updated session, which is first.
      const row = findSessionsByRefOrId(store, nativeId, "exact").find(({ harness }) => harness === adapter.name);
      const subagentIds = listSubagentIds(store, adapter.name, nativeId);
      return row ? [row.id, ...subagentIds] : subagentIds;
    }),
  );
}
