import { rmSync } from "node:fs";
import { ADAPTERS } from "../../src/adapters/registry.ts";

/** Prompt logs are indexed but not archived, so a test that compares the index with the archive deletes them first. */
export function deletePromptLogs(home: string): void {
  const context = {
    directory: home,
    env: {},
    platform: process.platform,
    fullScan: false,
    listProjects: () => [],
    listKnownPaths: () => [],
    reportSkipped() {},
  };
  for (const { path, isPromptLog } of ADAPTERS.flatMap(({ transcripts }) => transcripts.findSources(context))) {
    if (isPromptLog) rmSync(path);
  }
}
