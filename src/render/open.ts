/** A session page as text, turn by turn, so that a huge session is never held in memory. */
import type { Notice } from "../core/notice.ts";
import { collapseWhitespace } from "../lib/sanitize.ts";
import type { SessionPage } from "../sessions/open.ts";
import type { TurnView } from "../sessions/result.ts";
import { HEADER_FOOTER_CHARS, type OutputLimit, takeFittingPrefix } from "./budget.ts";
import { NO_COLORS, type RenderOptions } from "./options.ts";
import { inlineDiff, renderSessionHeader, renderTurn } from "./session.ts";
import { renderHint } from "./text.ts";

export interface PageOptions extends RenderOptions {
  limit: OutputLimit;
  /** Whether the page was opened with `full`. */
  isFull?: boolean;
  /** Characters of the first turn to skip. */
  skip?: number;
}

/** A part of the page's text, with the data that it shows for a front end that prints JSON. The header has neither. */
export interface PageChunk {
  text: string;
  turn?: TurnView;
  hint?: string;
}

function measureTurn(turn: TurnView, { limit }: PageOptions): number {
  return limit.measureText(`${renderTurn(turn, "", NO_COLORS)}\n`);
}

const skipText = (turn: TurnView, skip: number): TurnView => ({ ...turn, text: turn.text.slice(skip) });

function renderCutHint(cutChars: number, call: string, { colors = NO_COLORS }: PageOptions): string {
  return colors.dim(`  [${cutChars} characters cut: ${call}]\n`);
}

function renderWholeTurn(turn: TurnView, { session, isOverview }: SessionPage, options: PageOptions): string {
  const { hints, colors = NO_COLORS } = options;
  if (isOverview) {
    const inlinedTurn = inlineDiff(turn);
    return `${renderTurn({ ...inlinedTurn, text: collapseWhitespace(inlinedTurn.text) }, "", colors)}\n`;
  }
  const text = `${renderTurn(turn, "", colors)}\n`;
  if (!turn.cut) return text;
  if (options.isFull) return text + renderCutHint(turn.cut, "no transcript or archived copy holds them", options);
  const call = hints.formatOpen(`${session.ref}:${turn.turn}-${turn.turn}`, { full: true });
  return text + renderCutHint(turn.cut, call, options);
}

/** The start of a turn that exceeds `maxSize` on its own, and the one call that continues from there. */
function renderTurnStart(turn: TurnView, page: SessionPage, maxSize: number, options: PageOptions): PageChunk {
  const { hints, colors = NO_COLORS, isFull, skip = 0 } = options;
  const text = takeFittingPrefix(turn.text, maxSize, (prefix) => measureTurn({ ...turn, text: prefix }, options));
  const cut = turn.text.length - text.length + (turn.cut ?? 0);
  // An offset into a turn whose middle was cut is no offset into the full text, so that starts over.
  const nextSkip = turn.cut && !isFull ? undefined : skip + text.length;
  const call = hints.formatOpen(`${page.session.ref}:${turn.turn}-${page.lastTurn}`, { full: true, skip: nextSkip });
  const shownTurn = { ...turn, text, cut };
  return { text: `${renderTurn(shownTurn, "", colors)}\n${renderCutHint(cut, call, options)}`, turn: shownTurn };
}

export async function* renderSessionPage(
  page: SessionPage,
  notes: Notice[],
  options: PageOptions,
): AsyncGenerator<PageChunk> {
  const { session, isOverview, lastTurn } = page;
  const { hints, limit } = options;
  const header = `${renderSessionHeader(session, notes, options).join("\n")}\n`;
  yield { text: header };

  let remainingSize = limit.maxSize - HEADER_FOOTER_CHARS - limit.measureText(header);
  let isFirstTurn = true;
  let firstCutTurn: number | undefined;
  const closingHints: string[] = [];
  for await (const storedTurn of page.turns) {
    const turn = isFirstTurn && options.skip ? skipText(inlineDiff(storedTurn), options.skip) : storedTurn;
    const text = renderWholeTurn(turn, page, options);
    const size = limit.measureText(text);
    if (size > remainingSize && isFirstTurn) {
      yield renderTurnStart(inlineDiff(turn), page, remainingSize, options);
      return;
    }
    if (size > remainingSize) {
      closingHints.push(`the rest: ${hints.formatOpen(`${session.ref}:${turn.turn}-${isOverview ? "" : lastTurn}`)}`);
      break;
    }
    remainingSize -= size;
    isFirstTurn = false;
    if (turn.cut) firstCutTurn ??= turn.turn;
    yield { text, turn };
  }

  if (isFirstTurn) closingHints.push("no turn here has the selected roles");
  if (firstCutTurn && isOverview) {
    const aroundCall = hints.formatOpen(`${session.ref}:${firstCutTurn}`);
    const fullCall = hints.formatOpen(session.ref, { full: true });
    closingHints.push(`long turns are cut; around one: ${aroundCall} · uncut: ${fullCall}`);
  }
  for (const hint of closingHints) yield { text: `${renderHint(hint, options)}\n`, hint };
}
