import { createNotice, NoticeError } from "../core/notice.ts";
import { getErrorMessage } from "../lib/errors.ts";

/** JavaScript has no inline flag for a whole pattern, but users of ripgrep and PCRE type this one. */
const IGNORE_CASE_PREFIX = "(?i)";
/** Only these escapes need the `u` flag, which would reject common ones such as `\-` and `\"`. */
const UNICODE_ESCAPE = /(?<!\\)(?:\\\\)*\\[pPu]\{/;

/** Compiles the query of `--regex`. `^` and `$` match at each line. Throws a usage error for an invalid pattern. */
export function compilePattern(query: string): RegExp {
  if (query === "") throw new NoticeError(createNotice("regex.missingPattern", {}));
  const ignoresCase = query.startsWith(IGNORE_CASE_PREFIX);
  const source = ignoresCase ? query.slice(IGNORE_CASE_PREFIX.length) : query;
  try {
    return new RegExp(source, `m${ignoresCase ? "i" : ""}${UNICODE_ESCAPE.test(source) ? "u" : ""}`);
  } catch (error) {
    const reason = getErrorMessage(error).replace(/^Invalid regular expression: /, "");
    throw new NoticeError(createNotice("regex.invalidPattern", { reason }));
  }
}

/** One element of a pattern: an escape with its operand, a character class, a counted quantifier or a character. */
const PATTERN_TOKEN = /\\(?:[pPu]\{[^}]*\}|k<[^>]*>|u\w{0,4}|x\w{0,2}|c\w?|\d+|.)|\[(?:\\.|[^\\\]])*\]|\{[\d,]*\}|./gs;
/** Characters that match themselves, and that a block stores unescaped in both its JSON header and its text. */
const LITERAL_TOKEN = /^(?:[\w ,:;=<>@#%&'!~`-]|\\[-./()[\]{}+*?^$|])$/;
const OPTIONAL_QUANTIFIER = /^[?*{]/;

/** The longest text that every match must contain; "" if none is certain. Groups are not examined. */
export function findRequiredLiteral({ source, ignoreCase }: RegExp): string {
  if (ignoreCase) return "";
  const tokens = source.match(PATTERN_TOKEN) ?? [];
  let longestLiteral = "";
  let literal = "";
  let groupDepth = 0;
  for (const [index, token] of tokens.entries()) {
    if (token === "(") groupDepth++;
    else if (token === ")") groupDepth--;
    else if (token === "|" && groupDepth === 0) return "";
    const isRequired =
      groupDepth === 0 && LITERAL_TOKEN.test(token) && !OPTIONAL_QUANTIFIER.test(tokens[index + 1] ?? "");
    literal = isRequired ? literal + token.at(-1) : "";
    if (literal.length > longestLiteral.length) longestLiteral = literal;
  }
  return longestLiteral;
}
