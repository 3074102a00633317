import { join } from "node:path";
import type { Source } from "../../types.ts";

const SUBAGENT_SESSION_PATH = /^(.*[/\\]senpi-task)[/\\]children[/\\]([^/\\]+)[/\\]sessions[/\\]/;

/** Returns the path of a subagent's task record; undefined for any other session. */
export function findTaskRecordPath({ path }: Source): string | undefined {
  const [, stateDirectory, taskId] = SUBAGENT_SESSION_PATH.exec(path) ?? [];
  return stateDirectory && join(stateDirectory, "tasks", `${taskId}.json`);
}
