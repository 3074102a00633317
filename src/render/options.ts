import type { HintFormatter } from "./hints.ts";

export type Colors = Record<"bold" | "dim" | "cyan" | "yellow" | "green" | "magenta" | "red", (text: string) => string>;

export const NO_COLORS: Colors = {
  bold: String,
  dim: String,
  cyan: String,
  yellow: String,
  green: String,
  magenta: String,
  red: String,
};

/** What a front end decides about the text that is rendered for it. */
export interface RenderOptions {
  homeDirectory: string;
  hints: HintFormatter;
  colors?: Colors;
  /** The width to which a search result is wrapped, if any. */
  columns?: number;
}
