/** A session as lines. Only the turns near the screen are loaded and laid out, however long the session is. */
import type { ReaderTurn } from "../sessions/reader-turns.ts";
import type { SessionRow } from "./session-list.ts";
import { renderTurnLines, type TurnLayout, type TurnLines } from "./turn-lines.ts";

export interface Position {
  turn: number;
  /** An index into the turn's lines. */
  line: number;
}

export interface DocumentLine {
  turn: number;
  text: string;
  /** Whether this is the blank line above a message. */
  isSeparator: boolean;
}

const PAGE_TURN_COUNT = 16;
/** Must hold the turns of two screens, at one line each. */
const MAX_CACHED_PAGES = 128;

const getPageIndex = (turn: number): number => Math.floor((turn - 1) / PAGE_TURN_COUNT);

interface Page {
  turns: ReaderTurn[];
  lastUseTime: number;
  linesByTurn: Map<number, TurnLines>;
}

export class ReaderDocument {
  readonly turnCount: number;
  private firstMissingTurn?: number;
  private readonly pages = new Map<number, Page>();

  constructor(
    private readonly row: SessionRow,
    public layout: TurnLayout,
  ) {
    this.turnCount = row.session.turn_count;
  }

  setLayout(changes: Partial<TurnLayout>): void {
    this.layout = { ...this.layout, ...changes };
    for (const page of this.pages.values()) page.linesByTurn.clear();
  }

  /** Returns the result of `read`, which is run again after each load until every turn that it reads is loaded. */
  async readLoaded<Result>(read: () => Result): Promise<Result> {
    for (;;) {
      this.firstMissingTurn = undefined;
      const result = read();
      if (this.firstMissingTurn === undefined) return result;
      await this.loadPage(getPageIndex(this.firstMissingTurn));
    }
  }

  /** A turn that is not loaded has one blank line. */
  getTurnLines(turn: number): TurnLines {
    const page = this.pages.get(getPageIndex(turn));
    if (!page) this.firstMissingTurn ??= turn;
    const readerTurn = this.findTurn(turn);
    if (!page || !readerTurn) return { lines: [""], matchLineIndex: 0 };
    page.lastUseTime = performance.now();
    return page.linesByTurn.getOrInsertComputed(turn, () =>
      renderTurnLines(readerTurn, this.layout, this.findTurn(turn - 1)),
    );
  }

  /** Returns the position `lineCount` lines after `start`, or before it if negative, within the session. */
  movePosition(start: Position, lineCount: number): Position {
    let { turn } = start;
    let line = start.line + lineCount;
    while (line < 0 && turn > 1) line += this.countLines(--turn);
    while (line >= this.countLines(turn) && turn < this.turnCount) line -= this.countLines(turn++);
    return { turn, line: Math.max(0, Math.min(line, this.countLines(turn) - 1)) };
  }

  /** Returns at most `height` lines from `top`. */
  listLines(top: Position, height: number): DocumentLine[] {
    const lines: DocumentLine[] = [];
    for (let { turn, line } = top; turn <= this.turnCount && lines.length < height; turn++, line = 0) {
      const texts = this.getTurnLines(turn).lines.slice(line, line + height - lines.length);
      lines.push(...texts.map((text, index) => ({ turn, text, isSeparator: line + index === 0 && text === "" })));
    }
    return lines;
  }

  countLines(turn: number): number {
    return this.getTurnLines(turn).lines.length;
  }

  private findTurn(turn: number): ReaderTurn | undefined {
    return this.pages.get(getPageIndex(turn))?.turns[(turn - 1) % PAGE_TURN_COUNT];
  }

  private async loadPage(pageIndex: number): Promise<void> {
    const { client, session } = this.row;
    const firstTurn = pageIndex * PAGE_TURN_COUNT + 1;
    const turns = await client.call("readTurns", session.ref, firstTurn, firstTurn + PAGE_TURN_COUNT - 1);
    this.pages.set(pageIndex, { turns, linesByTurn: new Map(), lastUseTime: performance.now() });
    const pagesByLastUse = [...this.pages].sort(([, a], [, b]) => b.lastUseTime - a.lastUseTime);
    for (const [evictedIndex] of pagesByLastUse.slice(MAX_CACHED_PAGES)) this.pages.delete(evictedIndex);
  }
}
