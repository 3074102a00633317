/** Keeps escape sequences and control characters in transcripts from reaching the index or a terminal. */

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: control characters are the subject
const CONTROL_CHARACTER = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/;
export const ALL_CONTROL_CHARACTERS = new RegExp(CONTROL_CHARACTER, "g");
const ESCAPE_SEQUENCES =
  /(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}[@-~]|\x1b[\]P^_][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|\x1b[()#][0-~]|\x1b[=>78cM]/g;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: see above

/** Removes escape sequences, and replaces control characters other than tab and newline. */
export function stripControlCharacters(text: string): string {
  if (!CONTROL_CHARACTER.test(text)) return text;
  return text
    .replace(ESCAPE_SEQUENCES, "")
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(ALL_CONTROL_CHARACTERS, " ");
}

export function collapseWhitespace(text: string): string {
  return stripControlCharacters(text)
    .replace(/\s\s+|[^\S ]/g, " ")
    .trim();
}

/** Like JSON.stringify, but also escapes the control characters that it leaves unescaped. */
export function stringifySafeJson(value: unknown): string {
  const toUnicodeEscape = (control: string): string => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(ALL_CONTROL_CHARACTERS, toUnicodeEscape);
}

/** Quotes one argument for a POSIX shell. */
export function quoteShellArgument(argument: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(argument)) return argument;
  if (!CONTROL_CHARACTER.test(argument) && !/[\t\n]/.test(argument)) return `'${argument.replaceAll("'", "'\\''")}'`;
  const toHexEscapes = (text: string): string => Buffer.from(text).toString("hex").replace(/../g, "\\x$&");
  return `$'${argument
    .replace(/[\\']/g, "\\$&")
    .replace(ALL_CONTROL_CHARACTERS, toHexEscapes)
    .replace(/[\t\n]/g, toHexEscapes)}'`;
}
