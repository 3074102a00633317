/** The hits that explain an attribution: the edit, the prompt before it, and the agent's stated reason. */
import { hashLines } from "../../core/line-hashes.ts";
import type { Mask } from "../../core/secrets.ts";
import { isTaskPrompt } from "../../core/title.ts";
import type { Role } from "../../core/turn.ts";
import { diffLines, formatDiffLines } from "../../lib/diff.ts";
import { collapseWhitespace } from "../../lib/sanitize.ts";
import { truncateText } from "../../lib/text.ts";
import type { HitView } from "../../sessions/result.ts";
import { buildTurnHeader, buildTurnView } from "../../sessions/views.ts";
import type { SessionRow } from "../../store/sessions.ts";
import type { SessionReader } from "../../store/turns/session-reader.ts";
import type { CandidateEdit, EditHistory } from "./edit-history.ts";

export interface EvidenceHit extends HitView {
  /** What the turn is to the attributed lines. */
  kind: "edit" | "prompt" | "reason" | "commit";
}

const MAX_TEXT_CHARS = 400;
const MAX_DIFF_LINES = 10;
const MAX_DIFF_LINE_CHARS = 200;
const LEADING_DIFF_LINES = 3;
/** How many prompts such as "yes" are skipped in search of the one that states the task. */
const MAX_SKIPPED_PROMPTS = 3;

function findNearestTurn(reader: SessionReader, fromTurn: number, step: 1 | -1, roles: Role[]): number | undefined {
  for (let turn = fromTurn + step; turn >= 1 && turn <= reader.turnCount; turn += step) {
    if (roles.includes(reader.getRole(turn))) return turn;
  }
  return undefined;
}

function findPromptTurn(reader: SessionReader, editTurn: number): number | undefined {
  const nearestTurn = findNearestTurn(reader, editTurn, -1, ["user"]);
  let turn = nearestTurn;
  for (let skippedCount = 0; turn && skippedCount <= MAX_SKIPPED_PROMPTS; skippedCount++) {
    if (isTaskPrompt(reader.getTurn(turn).text)) return turn;
    turn = findNearestTurn(reader, turn, -1, ["user"]);
  }
  return nearestTurn;
}

/** The agent's last words before the edit, or else its first after it, under the same prompt. */
function findReasonTurn(reader: SessionReader, editTurn: number): number | undefined {
  return ([-1, 1] as const)
    .map((step) => findNearestTurn(reader, editTurn, step, ["user", "assistant"]))
    .find((turn) => turn && reader.getRole(turn) === "assistant");
}

export class EvidenceReader {
  constructor(
    private readonly history: EditHistory,
    private readonly mask: Mask,
  ) {}

  buildTurnHit(row: SessionRow, turn: number, kind: EvidenceHit["kind"]): EvidenceHit {
    const storedTurn = this.history.getReader(row.id).getTurn(turn);
    const { text } = buildTurnView(row, turn, storedTurn, this.mask, MAX_TEXT_CHARS);
    return {
      ...buildTurnHeader(row, turn, storedTurn, this.mask),
      kind,
      snippet: collapseWhitespace(text),
      highlights: [],
    };
  }

  /** Shows the part of the edit around `focusLine`, which is a line of the file. */
  buildEditHit(edit: CandidateEdit, focusLine: string): EvidenceHit {
    const { mask, history } = this;
    if (history.getReader(edit.sessionId).getRole(edit.turn) === "cmd")
      return this.buildTurnHit(edit.row, edit.turn, "edit");
    const { oldText, newText } = history.readEdit(edit);
    const lines = diffLines(mask(oldText), mask(newText));
    const [focusHash] = hashLines(mask(focusLine));
    let focusIndex = lines.findIndex(({ marker, text }) => marker !== " " && hashLines(text)[0] === focusHash);
    if (focusIndex < 0) focusIndex = lines.findIndex(({ marker }) => marker !== " ");
    const start = Math.max(0, Math.min(focusIndex - LEADING_DIFF_LINES, lines.length - MAX_DIFF_LINES));
    const shownLines = lines
      .slice(start, start + MAX_DIFF_LINES)
      .map(({ marker, text }) => ({ marker, text: truncateText(text, MAX_DIFF_LINE_CHARS) }));
    const diffParts = [start > 0 && "…", formatDiffLines(shownLines), start + MAX_DIFF_LINES < lines.length && "…"];
    return {
      ...buildTurnHeader(edit.row, edit.turn, history.getReader(edit.sessionId).getTurn(edit.turn), mask),
      kind: "edit",
      snippet: truncateText(collapseWhitespace(lines[focusIndex]?.text ?? ""), MAX_DIFF_LINE_CHARS),
      highlights: [],
      diff: diffParts.filter(Boolean).join("\n"),
    };
  }

  /** Returns the prompt and the reason for what happened at `turn`, as far as the session has them. */
  listContextHits(row: SessionRow, turn: number): EvidenceHit[] {
    const reader = this.history.getReader(row.id);
    const promptTurn = findPromptTurn(reader, turn);
    const reasonTurn = findReasonTurn(reader, turn);
    return [
      ...(promptTurn ? [this.buildTurnHit(row, promptTurn, "prompt")] : []),
      ...(reasonTurn ? [this.buildTurnHit(row, reasonTurn, "reason")] : []),
    ];
  }
}
