/** The turns that the interactive reader and the picker's preview show. */
import type { Mask } from "../core/secrets.ts";
import type { CallStatus, Role } from "../core/turn.ts";
import { findDensestRange, type MatchFinder } from "../query/snippet.ts";
import type { Store } from "../store/database.ts";
import type { SessionRow } from "../store/sessions.ts";
import type { StoredTurn } from "../store/turns/block.ts";
import { SessionReader } from "../store/turns/session-reader.ts";
import { formatEdits, removeEditTexts } from "./edit-text.ts";
import type { TurnHeader, TurnView } from "./result.ts";
import { buildTurnHeader, buildTurnView } from "./views.ts";

export interface ReaderTurn extends TurnHeader {
  text: string;
  /** The number of characters omitted from `text`. */
  omittedChars: number;
  status?: CallStatus;
  /** The edits of a tool turn, in the format of `formatEdits`. Otherwise empty. */
  diff: string;
  /** The distinct texts that matched the query. Undefined unless the turn is a hit. */
  matchedTexts?: string[];
}

/** Bounds the time that the UI thread spends on the layout of one turn. */
const MAX_READER_TURN_CHARS = 32_000;
const MAX_MATCHED_TEXTS = 64;
const MAX_PREVIEW_TURN_CHARS = 900;

/** Of a longer turn, returns the `MAX_READER_TURN_CHARS` around its matches, or else its start. */
export function buildReaderTurn(
  row: SessionRow,
  turn: number,
  storedTurn: StoredTurn,
  mask: Mask,
  findMatches?: MatchFinder,
): ReaderTurn {
  const { edits = [] } = storedTurn;
  const maskedText = mask(edits.length > 0 ? removeEditTexts(storedTurn.text, edits) : storedTurn.text);
  const diff = edits.length > 0 ? formatEdits(edits, mask) : "";
  const matchRange = findDensestRange(findMatches?.(maskedText) ?? [], MAX_READER_TURN_CHARS / 2);
  const start = matchRange.end > MAX_READER_TURN_CHARS ? matchRange.start - MAX_READER_TURN_CHARS / 4 : 0;
  const text = maskedText.slice(start, start + MAX_READER_TURN_CHARS).toWellFormed();
  const listMatchedTexts = (source: string): string[] =>
    (findMatches?.(source) ?? []).map(({ start, end }) => source.slice(start, end));
  const shownDiff = diff.slice(0, MAX_READER_TURN_CHARS).toWellFormed();
  const matchedTexts = findMatches && new Set([text, shownDiff].flatMap(listMatchedTexts));
  return {
    ...buildTurnHeader(row, turn, storedTurn, mask),
    text,
    omittedChars: (storedTurn.omittedChars ?? 0) + maskedText.length - text.length + diff.length - shownDiff.length,
    status: storedTurn.status,
    diff: shownDiff,
    matchedTexts: matchedTexts && [...matchedTexts].slice(0, MAX_MATCHED_TEXTS),
  };
}

/** Returns the first prompt, the last prompt and the last reply, in turn order. Call it within a snapshot. */
export function readConversationEnds(store: Store, row: SessionRow, mask: Mask): TurnView[] {
  const reader = new SessionReader(store, row.id);
  const findTurn = (role: Role, startTurn: number, direction: 1 | -1): number[] => {
    for (let turn = startTurn; turn >= 1 && turn <= row.turnCount; turn += direction) {
      if (reader.getRole(turn) === role) return [turn];
    }
    return [];
  };
  const turns = new Set([
    ...findTurn("user", 1, 1),
    ...findTurn("user", row.turnCount, -1),
    ...findTurn("assistant", row.turnCount, -1),
  ]);
  return [...turns]
    .sort((a, b) => a - b)
    .map((turn) => buildTurnView(row, turn, reader.getTurn(turn), mask, MAX_PREVIEW_TURN_CHARS));
}
