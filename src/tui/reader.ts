/** The reader: scrolls through one session, and steps through its hits. */
import { type KeyId, matchesKey, type TuiMouseEvent } from "@earendil-works/pi-tui";
import type { HitTurns } from "../app/browse.ts";
import type { RenderOptions } from "../render/options.ts";
import { formatRowTitle } from "../render/session-table.ts";
import { fitToHeight, joinSides, type KeyHint, renderRule } from "./lines.ts";
import { formatSessionDetails } from "./preview.ts";
import { type DocumentLine, type Position, ReaderDocument } from "./reader-document.ts";
import type { View } from "./screen.ts";
import type { SessionRow } from "./session-list.ts";
import { STYLE } from "./theme.ts";

export interface ReaderHost {
  options: RenderOptions;
  /** Draws a frame when `task` ends, and shows its error or the message that it returns. */
  runTask(task: () => Promise<string | undefined>): void;
  copyToClipboard(text: string): void;
}

export const READER_KEY_HINTS: KeyHint[] = [
  ["←", "back"],
  ["n/N", "hits"],
  ["t", "tools"],
  ["y", "copy turn"],
  ["Enter", "resume"],
  ["Tab", "next turn"],
  ["F1", "keys"],
];

const HEADER_HEIGHT = 2;
const GUTTER_WIDTH = 2;
const WHEEL_LINES = 3;

export class Reader implements View {
  private readonly document: ReaderDocument;
  private hitTurns: number[] = [];
  /** Undefined until the first turns are loaded. */
  private top?: Position;
  /** The turn that has the gutter mark, and that `y` copies. */
  private currentTurn = 1;
  private bodyHeight = 1;
  /** Moves run in the order of their keys, since each may have to load turns first. */
  private lastMove: Promise<unknown> = Promise.resolve();

  constructor(
    readonly row: SessionRow,
    private readonly host: ReaderHost,
    width: number,
    height: number,
  ) {
    const { ref } = row.session;
    this.document = new ReaderDocument(row, { ...host.options, ref, width: width - GUTTER_WIDTH, isUnfolded: false });
    this.bodyHeight = Math.max(1, height - HEADER_HEIGHT);
    this.queueMove(async () => {
      const { turns, bestTurn = 1 }: HitTurns = await row.client.call("listHitTurns", ref);
      this.hitTurns = turns;
      await this.showTurn(bestTurn);
    });
  }

  render(width: number, height: number): string[] {
    this.resize(width - GUTTER_WIDTH, Math.max(1, height - HEADER_HEIGHT));
    const { session } = this.row;
    const hitIndex = this.hitTurns.indexOf(this.currentTurn);
    const hitPosition =
      this.hitTurns.length > 0 ? `hit ${hitIndex >= 0 ? hitIndex + 1 : "-"}/${this.hitTurns.length} · ` : "";
    const position = this.top ? STYLE.dim(`${hitPosition}#${this.currentTurn}/${session.turn_count}`) : "";
    const bodyLines = this.listVisibleLines().map(
      ({ turn, text, isSeparator }) => `${turn === this.currentTurn && !isSeparator ? STYLE.accent("▎") : " "} ${text}`,
    );
    const title = STYLE.bold(formatRowTitle(session));
    const details = renderRule(formatSessionDetails(session, this.host.options), width);
    return fitToHeight([joinSides(title, position, width), details, ...bodyLines], height);
  }

  handleInput(data: string): void {
    const pageLines = Math.max(1, this.bodyHeight - 1);
    const bindings: [KeyId[], () => Promise<string | undefined> | Promise<void>][] = [
      [["down", "j"], () => this.scroll(1)],
      [["up", "k"], () => this.scroll(-1)],
      [["pageDown", "space"], () => this.scroll(pageLines)],
      [["pageUp", "b"], () => this.scroll(-pageLines)],
      [["home", "g"], () => this.showTurn(1)],
      [["end", "shift+g"], () => this.showEnd()],
      [["tab"], () => this.stepTurn(1)],
      [["shift+tab"], () => this.stepTurn(-1)],
      [["n"], () => this.stepHit(1)],
      [["shift+n"], () => this.stepHit(-1)],
      [["t"], () => this.toggleFolding()],
      [["y"], () => this.copyTurn()],
    ];
    const binding = bindings.find(([keys]) => keys.some((key) => matchesKey(data, key)));
    if (binding) this.queueMove(binding[1]);
  }

  handleMouse({ wheelDelta, y }: TuiMouseEvent): void {
    if (wheelDelta) this.queueMove(() => this.scroll(WHEEL_LINES * wheelDelta));
    else this.currentTurn = this.listVisibleLines()[y - HEADER_HEIGHT]?.turn ?? this.currentTurn;
  }

  private queueMove(move: () => Promise<string | undefined> | Promise<void>): void {
    const result = this.lastMove.then(async () => (await move()) ?? undefined);
    this.lastMove = Promise.allSettled([result]);
    this.host.runTask(() => result);
  }

  private resize(width: number, bodyHeight: number): void {
    if (width === this.document.layout.width && bodyHeight === this.bodyHeight) return;
    this.document.setLayout({ width });
    this.bodyHeight = bodyHeight;
    this.queueMove(() => this.showTurn(this.currentTurn));
  }

  private listVisibleLines(): DocumentLine[] {
    return this.top ? this.document.listLines(this.top, this.bodyHeight) : [];
  }

  /** Scrolls to `lineCount` lines from `start`, but not past the last full screen. */
  private async moveTop(start: Position, lineCount: number): Promise<void> {
    const { document, bodyHeight } = this;
    this.top = await document.readLoaded(() => {
      const top = document.movePosition(start, lineCount);
      return document.movePosition(top, document.listLines(top, bodyHeight).length - bodyHeight);
    });
  }

  /** At either end of the session, moves the current turn instead. */
  private async scroll(lineCount: number): Promise<void> {
    const previousTop = this.top;
    if (!previousTop) return;
    await this.moveTop(previousTop, lineCount);
    if (Bun.deepEquals(previousTop, this.top)) this.currentTurn += Math.sign(lineCount);
    const visibleLines = this.listVisibleLines();
    this.currentTurn = Math.max(visibleLines[0]?.turn ?? 1, Math.min(this.currentTurn, visibleLines.at(-1)?.turn ?? 1));
  }

  /** Shows the turn's start near the top, or its first match if that would then be off the screen. */
  private async showTurn(turn: number): Promise<void> {
    const { matchLineIndex } = await this.document.readLoaded(() => this.document.getTurnLines(turn));
    const marginLines = Math.floor(this.bodyHeight / 4);
    const line = matchLineIndex + 2 * marginLines < this.bodyHeight ? 0 : matchLineIndex;
    await this.moveTop({ turn, line }, -marginLines);
    this.currentTurn = turn;
  }

  private async showEnd(): Promise<void> {
    const turn = this.document.turnCount;
    const lineCount = await this.document.readLoaded(() => this.document.countLines(turn));
    await this.moveTop({ turn, line: lineCount - 1 }, 0);
    this.currentTurn = turn;
  }

  private async stepTurn(direction: 1 | -1): Promise<void> {
    const turn = Math.max(1, Math.min(this.currentTurn + direction, this.document.turnCount));
    const visibleLineCount = this.listVisibleLines().filter((line) => line.turn === turn).length;
    if (visibleLineCount === this.document.countLines(turn)) this.currentTurn = turn;
    else await this.showTurn(turn);
  }

  /** Wraps around at the first and the last hit. */
  private async stepHit(direction: 1 | -1): Promise<string | undefined> {
    const hitTurns = direction > 0 ? this.hitTurns : this.hitTurns.toReversed();
    const turn = hitTurns.find((hitTurn) => (hitTurn - this.currentTurn) * direction > 0) ?? hitTurns[0];
    if (turn === undefined) return "no hits here: ← goes back to the search";
    await this.showTurn(turn);
    return undefined;
  }

  private toggleFolding(): Promise<void> {
    this.document.setLayout({ isUnfolded: !this.document.layout.isUnfolded });
    return this.showTurn(this.currentTurn);
  }

  private async copyTurn(): Promise<string> {
    const { currentTurn, row } = this;
    this.host.copyToClipboard(await row.client.call("readWholeTurn", row.session.ref, currentTurn));
    return `copied turn #${currentTurn}`;
  }
}
