/** The text that F1 shows. */
import type { KeyHint } from "./lines.ts";
import { STYLE } from "./theme.ts";

const KEY_COLUMN_WIDTH = 18;

const SEARCH_KEYS: KeyHint[] = [
  ["typing", 'search: words, "a phrase", a OR b, -not'],
  ["↑ ↓ PgUp PgDn", "move; so does the mouse wheel"],
  ["→ Ctrl+O", "read the session"],
  ["Tab", "this project, or all"],
  ["Shift+Tab", "next harness"],
  ["Esc Ctrl+C", "leave"],
];

const READER_KEYS: KeyHint[] = [
  ["↑ ↓ PgUp PgDn", "scroll; also j k, Space b"],
  ["Home End", "start, end; also g G"],
  ["n N", "next hit, previous hit"],
  ["Tab Shift+Tab", "next turn, previous turn"],
  ["t", "unfold or fold tool output"],
  ["y", "copy the marked turn"],
  ["← Esc q", "back to the search"],
];

const SESSION_KEYS: KeyHint[] = [
  ["Enter", "resume in its harness and directory"],
  ["Ctrl+Y", "copy the resume command"],
  ["Ctrl+E", "export to a file"],
  ["Ctrl+G", "continue in another harness"],
  ["F2", "rename"],
  ["Ctrl+S", "star, or remove the star"],
  ["Ctrl+X", "forget (asks first)"],
];

const ROW_MARKS: KeyHint[] = [
  ["~3 hits", "no one turn has all the words"],
  ["↳  (deleted)", "a subagent; only hark has its transcript"],
];

export function formatKeyHelp(isReaderOpen: boolean): string {
  return (isReaderOpen ? [...READER_KEYS, ...SESSION_KEYS] : [...SEARCH_KEYS, ...SESSION_KEYS, ...ROW_MARKS])
    .map(([keys, action]) => `  ${STYLE.bold(keys.padEnd(KEY_COLUMN_WIDTH))}${action}`)
    .join("\n");
}
