/** Splits query text into operators and operands. Every input is valid: a malformed operator is an operand. */
import { isStopWord } from "./english.ts";

export const MIN_SENTENCE_WORDS = 4;
/** Text with at least this many lines and words is treated as pasted: its quotes, commas and NOTs are not operators. */
const MIN_PASTED_LINES = 3;
const MIN_PASTED_WORDS = 12;

/** Text with at least this many stop words is prose, in which commas and a lower-case `or` are not operators. */
const MIN_PROSE_STOP_WORDS = 2;

export interface OperandToken {
  text: string;
  isQuoted?: boolean;
  isPrefix?: boolean;
}

export type Token = "(" | ")" | "," | "OR" | "AND" | "NOT" | OperandToken;

const OPERATORS = new Map<string, Token>([
  ["OR", "OR"],
  ["or", "OR"],
  ["|", "OR"],
  ["||", "OR"],
  ["AND", "AND"],
  ["NOT", "NOT"],
]);

/** Tokenizes text without whitespace. Parentheses at its ends group, unless they are balanced in it, as in `main()`. */
function* tokenizeChunk(chunk: string): Generator<Token> {
  let start = 0;
  let end = chunk.length;
  for (; chunk[start] === "("; start++) yield "(";
  let unmatchedCloseCount = 0;
  for (let index = start; index < end; index++) {
    if (chunk[index] === ")") unmatchedCloseCount++;
    else if (chunk[index] === "(") unmatchedCloseCount--;
  }
  const trailingTokens: Token[] = [];
  for (; end > start; end--) {
    const lastCharacter = chunk[end - 1] as string;
    if (",;，；、".includes(lastCharacter)) trailingTokens.push(",");
    else if (lastCharacter === ")" && unmatchedCloseCount-- > 0) trailingTokens.push(")");
    else break;
  }
  // `a,b` is a list; `1,000` and `f(a,b)` are not.
  const text = chunk.slice(start, end);
  const items = text.includes("(") ? [text] : text.split(/(?<!\d)[,;，；、]|[,;，；、](?!\d)/);
  for (const [index, item] of items.entries()) {
    if (index > 0) yield ",";
    if (item) yield OPERATORS.get(item) ?? { text: item };
  }
  yield* trailingTokens.reverse();
}

/** Commas and parentheses also occur in prose, so they do not count. */
export function isExplicitSyntax(token: Token): boolean {
  return typeof token === "string" ? token === "OR" || token === "AND" || token === "NOT" : token.isQuoted === true;
}

export function tokenizeQuery(text: string): Token[] {
  const chunks = text.split(/\s+/).filter(Boolean);
  if (chunks.length >= MIN_PASTED_WORDS && text.trim().split("\n").length >= MIN_PASTED_LINES) {
    return chunks.map((chunk) => ({ text: chunk.replace(/^["'(]+|(?<![,;"'])[,;"']+$/g, "") }));
  }
  const stopWordCount = chunks.filter((chunk) => !OPERATORS.has(chunk) && isStopWord(chunk.toLowerCase())).length;
  const isProse = stopWordCount >= MIN_PROSE_STOP_WORDS && chunks.length > MIN_SENTENCE_WORDS;
  const tokens: Token[] = [];
  // A quote opens a phrase only at the start of a word, and only if another quote closes it.
  const phraseOrChunk = /(?<![^\s(,;|])["“„]([^"“”„]*)["”“](\*?)|[(,;](?=[(]{0,8}["“„])|\S+/g;
  for (const [chunk, phrase, wildcard] of text.matchAll(phraseOrChunk)) {
    if (phrase !== undefined) tokens.push({ text: phrase, isQuoted: true, isPrefix: wildcard === "*" });
    else if (chunk === "or" && isProse) tokens.push({ text: chunk });
    else for (const token of tokenizeChunk(chunk)) tokens.push(token);
  }
  if (isProse && !tokens.some(isExplicitSyntax)) return tokens.filter((token) => token !== ",");
  // An operator without an operand is searched for as a word.
  return tokens.map((token, index) => {
    const lacksOperand = index === tokens.length - 1 || (index === 0 && token !== "NOT");
    return lacksOperand && (token === "OR" || token === "AND" || token === "NOT") ? { text: token } : token;
  });
}
