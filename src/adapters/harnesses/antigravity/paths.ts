/** The file names and paths that both discovery and parsing use. */

import { dirname, join } from "node:path";
import { walkFiles } from "../../readers/walk.ts";
import type { Source } from "../../types.ts";

export const FULL_LOG = "transcript_full.jsonl";
export const COMPACT_LOG = "transcript.jsonl";

export function listChunks({ path }: Source): string[] {
  const includeFile = (name: string): boolean => name.endsWith(".jsonl");
  return walkFiles({ reportSkipped() {} }, join(dirname(path), "chunks", "transcript_full"), {
    maxDepth: 0,
    includeFile,
  });
}
