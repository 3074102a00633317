/** The fixture files of every harness, captured once so that each round of the crash test gets identical inputs. */
import { mkdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ADAPTERS } from "../../src/adapters/registry.ts";
import { loadFixture } from "../support/fixture.ts";
import { deletePromptLogs } from "../support/prompt-logs.ts";
import { globFiles } from "./transcripts.ts";

/** By path below HOME. Some adapters take a session's time from the mtime. */
export type FileSnapshot = Map<string, { content: Buffer; modified: Date }>;

export interface HarnessFiles {
  initial: FileSnapshot;
  /** The same files after each harness has added a prompt. */
  appended: FileSnapshot;
}

function takeSnapshot(home: string): FileSnapshot {
  return new Map(
    globFiles(home, "**").map((path) => {
      const absolutePath = join(home, path);
      return [path, { content: readFileSync(absolutePath), modified: statSync(absolutePath).mtime }];
    }),
  );
}

/** `home` must be empty, and is removed afterwards. Fixtures contain its path, so they are only valid there. */
export async function captureHarnessFiles(home: string): Promise<HarnessFiles> {
  const fixtures = await Promise.all(ADAPTERS.map(({ name }) => loadFixture(name)));
  for (const fixture of fixtures) fixture.write(home);
  deletePromptLogs(home);
  const initial = takeSnapshot(home);
  for (const fixture of fixtures) fixture.appendPrompt(home, "One more prompt");
  deletePromptLogs(home);
  const appended = takeSnapshot(home);
  rmSync(home, { recursive: true });
  return { initial, appended };
}

/** Skips the files that are unchanged since `previous`. */
export function writeSnapshot(home: string, snapshot: FileSnapshot, previous?: FileSnapshot): void {
  for (const [path, { content, modified }] of snapshot) {
    if (previous?.get(path)?.content.equals(content)) continue;
    const absolutePath = join(home, path);
    mkdirSync(dirname(absolutePath), { recursive: true });
    writeFileSync(absolutePath, content);
    utimesSync(absolutePath, modified, modified);
  }
}

export function deleteSnapshot(home: string, snapshot: FileSnapshot): void {
  for (const path of snapshot.keys()) rmSync(join(home, path), { force: true });
}
