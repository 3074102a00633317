/** Modal views at the bottom of the screen. Each reports undefined or false if it is cancelled. */
import { Input, matchesKey } from "@earendil-works/pi-tui";
import { collapseWhitespace } from "../lib/sanitize.ts";
import { fitToColumns } from "../render/columns.ts";
import { type KeyHint, renderKeyHints, renderRule, toDisplayText, wrapLines } from "./lines.ts";
import type { View } from "./screen.ts";
import { STYLE } from "./theme.ts";

export type DialogFactory<Answer> = (close: (answer?: Answer) => void) => View;

const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";

/** A focused one-line input. */
export class TextInput extends Input {
  constructor(value: string, placeholder?: string) {
    super({ prompt: `${STYLE.accent("❯")} `, placeholder, placeholderStyle: STYLE.dim });
    this.focused = true;
    this.setValue(collapseWhitespace(value));
  }

  /** `Input` joins pasted lines without a space, and keeps their escape sequences. */
  override handleInput(data: string): void {
    if (!data.startsWith(PASTE_START)) super.handleInput(data);
    else
      super.handleInput(
        PASTE_START + collapseWhitespace(data.slice(PASTE_START.length, -PASTE_END.length)) + PASTE_END,
      );
  }
}

function renderDialog(title: string, lines: string[], hints: KeyHint[], width: number, height: number): string[] {
  return [
    renderRule(STYLE.bold(title), width),
    ...lines.slice(0, Math.max(0, height - 2)),
    renderKeyHints(hints, width),
  ];
}

export function createTextPrompt(title: string, initialValue: string): DialogFactory<string> {
  return (close) => {
    const input = new TextInput(initialValue);
    input.onSubmit = close;
    input.onEscape = close;
    const hints: KeyHint[] = [
      ["Enter", "save"],
      ["Ctrl+U", "clear"],
      ["Esc", "cancel"],
    ];
    return {
      render: (width, height) => renderDialog(title, input.render(width), hints, width, height),
      handleInput: (data) => input.handleInput(data),
    };
  };
}

/** Shows `text`, which may be styled, and scrolls if it is longer than the screen. Any other key goes to `onKey`. */
function createTextView(title: string, text: string, hints: KeyHint[], onKey: (data: string) => void): View {
  let scrollOffset = 0;
  return {
    render(width, height) {
      const lines = wrapLines(text, width);
      const maxOffset = Math.max(0, lines.length - (height - 2));
      scrollOffset = Math.max(0, Math.min(scrollOffset, maxOffset));
      const scrollHints: KeyHint[] = maxOffset > 0 ? [["↑↓", "scroll"]] : [];
      return renderDialog(title, lines.slice(scrollOffset), [...scrollHints, ...hints], width, height);
    },
    handleInput(data) {
      if (matchesKey(data, "down")) scrollOffset++;
      else if (matchesKey(data, "up")) scrollOffset--;
      else onKey(data);
    },
  };
}

/** Only `y` confirms, so that a stray Enter removes nothing. */
export function createConfirmation(title: string, text: string): DialogFactory<boolean> {
  const hints: KeyHint[] = [
    ["y", "yes"],
    ["any other key", "no"],
  ];
  return (close) => createTextView(title, toDisplayText(text), hints, (data) => close(matchesKey(data, "y")));
}

export function createTextViewer(title: string, text: string): DialogFactory<void> {
  return (close) => createTextView(title, text, [["Esc", "close"]], () => close());
}

export function createMenu(title: string, items: string[]): DialogFactory<string> {
  const hints: KeyHint[] = [
    ["↑↓", "move"],
    ["Enter", "choose"],
    ["Esc", "cancel"],
  ];
  return (close) => {
    let selectedIndex = 0;
    return {
      render(width, height) {
        const lines = items.map((item, index) =>
          index === selectedIndex ? STYLE.selected(fitToColumns(`▸ ${item}`, width)) : `  ${item}`,
        );
        return renderDialog(title, lines.slice(Math.max(0, selectedIndex - (height - 3))), hints, width, height);
      },
      handleInput(data) {
        if (matchesKey(data, "down")) selectedIndex = Math.min(items.length - 1, selectedIndex + 1);
        else if (matchesKey(data, "up")) selectedIndex = Math.max(0, selectedIndex - 1);
        else if (matchesKey(data, "enter")) close(items[selectedIndex]);
        else if (matchesKey(data, "escape")) close();
      },
    };
  };
}
