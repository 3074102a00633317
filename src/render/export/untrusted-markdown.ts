/** The rules under which both formats parse a transcript's Markdown. */

/** With these options, HTML in the source is text. */
export const PARSER_OPTIONS = { noHtmlBlocks: true, noHtmlSpans: true };

/** Any other target is a script, a local file or a dead link. */
export const SAFE_LINK = /^(?:https?:\/\/|mailto:)/i;

/** A longer message is pasted data. */
const MAX_MARKDOWN_CHARS = 256 * 1024;
/** Serializing takes time in proportion to the depth of nesting times the length. */
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t])){32}|[*_~]{200}/m;

/** Whether `text` must be shown verbatim, in a code block. */
export function isUnfitForParsing(text: string): boolean {
  return text.length > MAX_MARKDOWN_CHARS || DEEP_NESTING.test(text);
}
