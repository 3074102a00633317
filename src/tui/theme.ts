/**
 * Text styles. Only the terminal's own 16 colors are used, which its theme keeps legible on a light or a dark
 * background. `NO_COLOR` removes the colors, and keeps the attributes that show the selection and the matches.
 */
import picocolors from "picocolors";
import { isColorEnabled, STDOUT } from "../lib/stdio.ts";

const colors = picocolors.createColors(isColorEnabled(STDOUT));
const { bold, dim, italic, underline, inverse, strikethrough } = picocolors.createColors(true);

export const STYLE = {
  bold,
  dim,
  italic,
  underline,
  strikethrough,
  selected: inverse,
  accent: colors.cyan,
  harness: colors.magenta,
  project: colors.green,
  prompt: colors.blue,
  added: colors.green,
  removed: colors.red,
  error: colors.red,
  note: italic,
  match: (text: string): string =>
    colors.isColorSupported ? colors.bgYellow(colors.black(text)) : underline(bold(text)),
};
