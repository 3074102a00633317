/** Setting up and querying semantic search in a test home. */
import { join } from "node:path";
import { withLock } from "../../src/lib/lock.ts";
import type { ClaudeStep } from "./claude.ts";
import { writeModel } from "./fake-embeddings.ts";
import { listSessions, type RunOptions, runHark, waitForBackgroundExit } from "./hark.ts";

export const getVectorsPath = (home: string) => join(home, ".hark", "vectors.sqlite");

export const buildExchange = (user: string, assistant = "Noted."): ClaudeStep[] => [{ user }, { assistant }];

/** Runs `--setup`, waits until every session is embedded, and returns the checklist. */
export async function setUpAndEmbed(
  home: string,
  flags: string[] = [],
  env: RunOptions["env"] = { HARK_MODEL: writeModel(home) },
) {
  const { stdout } = await runHark(home, ["--setup", ...flags], { env });
  await runHark(home, ["--maintain"], { env });
  await waitForBackgroundExit(home);
  return stdout;
}

export async function findSessionIds(home: string, args: string[], options?: RunOptions): Promise<string[]> {
  return (await listSessions(home, args, options)).map(({ id }: { id: string }) => id);
}

/** No process can embed while `callback` runs. */
export const withEmbeddingBlocked = (home: string, callback: () => Promise<void>) =>
  withLock(`${getVectorsPath(home)}.lock`, {}, callback);
