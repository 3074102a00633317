/** Selects the turns that are embedded, and splits them into passages. */
import { maskSecrets } from "../core/secrets.ts";
import { splitPassages } from "../query/passages.ts";
import { CONVERSATION } from "../store/schema.ts";
import type { StoredTurn } from "../store/turns/block.ts";
import { type DocTable, getRoleCode, unpackRoleCode } from "../store/turns/doc-table.ts";
import { type TurnTable, unpackDocId, unpackPartition } from "../store/turns/turn-table.ts";

export interface EmbeddableTurn {
  turn: number;
  docAddress: number;
  contentHash: number;
  roleCode: number;
}

export interface PassageText {
  passageIndex: number;
  text: string;
}

export const EMBEDDED_ROLE_MASK =
  (1 << getRoleCode("user")) | (1 << getRoleCode("assistant")) | (1 << getRoleCode("summary"));

/** A longer prompt is mostly a pasted log or file, with the request at its start or its end. */
const MAX_PROMPT_PASSAGES = 64;

/** Reads only metadata, so finding the changed turns of a session decompresses no text. */
export function listEmbeddableTurns(turnTable: TurnTable, docTable: DocTable): EmbeddableTurn[] {
  const turns: EmbeddableTurn[] = [];
  for (let turn = 1; turn <= turnTable.turnCount; turn++) {
    const docAddress = turnTable.getDocAddress(turn);
    if (unpackPartition(docAddress) !== CONVERSATION) continue;
    const roleCode = unpackRoleCode(docTable.getMetadata(unpackDocId(docAddress)));
    if (!((EMBEDDED_ROLE_MASK >> roleCode) & 1)) continue;
    turns.push({ turn, docAddress, contentHash: turnTable.getContentHash(turn), roleCode });
  }
  return turns;
}

/** Secrets are masked before the split, so that no part of one reaches an embedder. */
export function listPassageTexts(storedTurn: StoredTurn): PassageText[] {
  if (storedTurn.isSelfInvocation) return [];
  const maskedText = maskSecrets(storedTurn.text);
  const passages = splitPassages(maskedText).map(({ start, end }, passageIndex) => ({
    passageIndex,
    text: maskedText.slice(start, end).toWellFormed(),
  }));
  if (storedTurn.role !== "user" || passages.length <= MAX_PROMPT_PASSAGES) return passages;
  return [...passages.slice(0, MAX_PROMPT_PASSAGES / 2), ...passages.slice(-MAX_PROMPT_PASSAGES / 2)];
}
