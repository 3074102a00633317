/**
 * Replays each failed command of an index against the sessions of its project that had ended by then, as the
 * `tool-result` hook would. Prints one JSON line for each injection, to be labelled, and the counts on standard error.
 *
 *   bun test/bench/replay-hooks.ts INDEX [REPOSITORY_NAME ...]
 *
 * The worktrees of another machine cannot be listed, so projects whose paths contain the same name count as one.
 */
import { Database } from "bun:sqlite";
import { dirname } from "node:path";
import { findPastResolution } from "../../src/analysis/past-resolution.ts";
import { resolveEnvironment } from "../../src/core/environment.ts";
import { listCommands } from "../../src/store/commands.ts";
import { Store } from "../../src/store/database.ts";
import { listSessionRows, type SessionRow } from "../../src/store/sessions.ts";
import { SessionReader } from "../../src/store/turns/session-reader.ts";

const [indexPath = "", ...repositoryNames] = process.argv.slice(2);
const store = new Store(new Database(indexPath, { readonly: true }));
const environment = resolveEnvironment({ HARK_HOME: dirname(indexPath) });
const rows = listSessionRows(store, {}).sort((a, b) => a.started - b.started);
const getRepository = ({ project }: SessionRow) => repositoryNames.find((name) => project?.includes(name)) ?? project;
const counts = { failedCommands: 0, injections: 0, repeats: 0 };

for (const row of rows) {
  const reader = new SessionReader(store, row.id);
  const injectedKeys = new Set<string>();
  for (const { turn, status, outputTurn } of listCommands(store, row.id)) {
    if (status !== "failed") continue;
    counts.failedCommands++;
    if (outputTurn === null) continue;
    const earlierRows = rows.filter(
      (other) =>
        other !== row &&
        other.parent !== row.nativeId &&
        other.updated < reader.getTime(turn) &&
        getRepository(other) === getRepository(row),
    );
    const command = reader.getTurn(turn).text;
    const result = findPastResolution({ store, environment }, earlierRows, reader.getTurn(outputTurn).text);
    if (!result) continue;
    if (result.repeatKeys.some((key) => injectedKeys.has(key))) {
      counts.repeats++;
      continue;
    }
    for (const key of result.repeatKeys) injectedKeys.add(key);
    counts.injections++;
    const current = { ref: `${row.ref}:${outputTurn}`, command, error: result.currentErrorText };
    const steps = result.resolution.steps.map(({ text }) => text);
    const past = { ref: `${result.ref}:${result.turn}`, command: result.command, error: result.errorText, steps };
    console.log(JSON.stringify({ current, past }));
  }
}
console.error(JSON.stringify(counts));
