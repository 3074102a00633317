/**
 * The child process that matches a regular expression against blocks of turns. It is a process because nothing else
 * stops a running match: neither `Worker.terminate` nor the timeout of `node:vm` interrupts one.
 */

import { getErrorCode, getErrorMessage } from "../lib/errors.ts";
import { DecodedBlock, decompressBlock, getSearchableText } from "../store/turns/block.ts";
import type { StoredBlock } from "../store/turns/block-table.ts";
import { findRequiredLiteral } from "./regex-pattern.ts";

export interface ScanRequest {
  source: string;
  flags: string;
  /** In ascending order of doc ID. */
  blocks: StoredBlock[];
  /** The docs of `blocks` to match, in ascending order. */
  docIds: Uint32Array;
}

export type ScanResponse =
  /** `matches` holds three numbers for each matching doc: its ID, and the start and end of its first match. */
  | { kind: "matches"; matches: Uint32Array; scannedBytes: number }
  | { kind: "backtrackLimit" }
  | { kind: "error"; message: string; code: string };

/** A match that hits the engine's backtracking limit takes far longer than this. */
const SUSPICIOUS_MATCH_MS = 10;

/** At its backtracking limit the engine reports "no match". With an alternative that must match, that is detectable. */
function hitsBacktrackLimit({ source, flags }: RegExp, text: string): boolean {
  return !new RegExp(`(?:${source})|(?![^])`, flags).test(text);
}

function scanBlocks({ source, flags, blocks, docIds }: ScanRequest): ScanResponse {
  const pattern = new RegExp(source, flags);
  const matches: number[] = [];
  let scannedBytes = 0;
  let docIndex = 0;
  const requiredBytes = Buffer.from(findRequiredLiteral(pattern));
  for (const [firstDocId, compressed] of blocks) {
    const data = decompressBlock(compressed);
    scannedBytes += data.length;
    // Decoding a block's turns costs several times as much as decompressing it.
    if (!data.includes(requiredBytes)) continue;
    const block = new DecodedBlock(compressed, data);
    while ((docIds[docIndex] ?? Infinity) < firstDocId) docIndex++;
    for (; (docIds[docIndex] ?? Infinity) < firstDocId + block.length; docIndex++) {
      const docId = docIds[docIndex] as number;
      const text = getSearchableText(block.getTurnWithoutEdits(docId - firstDocId));
      if (text === "") continue;
      const startTime = performance.now();
      const match = pattern.exec(text);
      if (match) matches.push(docId, match.index, match.index + match[0].length);
      else if (performance.now() - startTime > SUSPICIOUS_MATCH_MS && hitsBacktrackLimit(pattern, text)) {
        return { kind: "backtrackLimit" };
      }
    }
  }
  return { kind: "matches", matches: Uint32Array.from(matches), scannedBytes };
}

/** Answers each request of the parent process in order. Resolves when the parent has disconnected. */
export function serveScanRequests(): Promise<void> {
  process.on("message", (request: ScanRequest) => {
    try {
      process.send?.(scanBlocks(request));
    } catch (error) {
      process.send?.({
        kind: "error",
        message: getErrorMessage(error),
        code: getErrorCode(error),
      } satisfies ScanResponse);
    }
  });
  return new Promise((resolve) => process.once("disconnect", () => resolve()));
}
