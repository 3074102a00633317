/**
 * A transcript may reappear after its prompts were read from a prompt log. It is then appended whole, so that its turns
 * are in order, and each logged copy of a prompt is replaced by a marker, so that no turn number changes.
 */
import { getLoggedPromptKey, packTurns, type SessionBatch, WriteMode } from "./turns/batch.ts";
import type { StoredTurn } from "./turns/block.ts";
import { getRoleCode } from "./turns/doc-table.ts";

const LOGGED_ROLE_CODES = [getRoleCode("user"), getRoleCode("cmd")];
const MARKER_TURN: StoredTurn = { role: "tool", label: "prompt log", text: "(repeated below, from the transcript)" };

/** Returns a batch that replaces the logged copies of the prompts in `transcriptBatch`, and adds no turn. */
export function buildMarkerBatch({ info, roleCodes, contentHashes }: SessionBatch): SessionBatch {
  const markers = contentHashes
    .filter((_, turnIndex) => LOGGED_ROLE_CODES.includes(roleCodes[turnIndex] as number))
    .map((hash) => ({ turn: MARKER_TURN, key: getLoggedPromptKey(hash), writeMode: WriteMode.replaceOnly }));
  return { ...packTurns(markers, info), info, branches: [], commandResults: [] };
}
