/** Converts a query tree to an FTS5 expression or to display text. Terms contain no ASCII punctuation, so quoting suffices. */
import type { QueryNode } from "./parse.ts";
import type { QueryWord, TermPattern } from "./word.ts";

const MAX_NEAR_DISTANCE_TERMS = 6;

export function buildPatternExpression({ terms, isPrefix }: TermPattern): string {
  return `"${terms.join(" ")}"${isPrefix ? "*" : ""}`;
}

export function toFtsExpression(node: QueryNode): string {
  if (node.kind === "not") return `(${toFtsExpression(node.included)} NOT ${toFtsExpression(node.excluded)})`;
  const operands =
    node.kind === "word" ? node.patterns.map(buildPatternExpression) : node.children.map(toFtsExpression);
  const distinctOperands = [...new Set(operands)];
  if (distinctOperands.length === 1) return operands[0] as string;
  return `(${distinctOperands.join(node.kind === "and" ? " AND " : " OR ")})`;
}

/** Matches `first` immediately followed by `second`, both in their exact forms. */
export function buildPairExpression(first: QueryWord, second: QueryWord): string {
  return buildPatternExpression({ terms: [...first.terms, ...second.terms], isPrefix: false });
}

/** Matches both `words` within `MAX_NEAR_DISTANCE_TERMS` terms of each other, in either order. */
export function buildNearExpression(...words: [QueryWord, QueryWord]): string {
  const phrases = words.map(({ terms }) => buildPatternExpression({ terms, isPrefix: false }));
  return `NEAR(${phrases.join(" ")}, ${MAX_NEAR_DISTANCE_TERMS})`;
}

function formatWord(word: QueryWord): string {
  const wildcard = word.patterns[0]?.isPrefix && !word.text.endsWith("*") ? "*" : "";
  return (word.isQuoted ? `"${word.text}"` : word.text) + wildcard;
}

/** Formats `node` in the query language, to show how the input was parsed. */
export function formatQueryTree(node: QueryNode, needsParentheses = false): string {
  if (node.kind === "word") return formatWord(node);
  let text: string;
  if (node.kind === "not") {
    const includedText = formatQueryTree(node.included, node.included.kind === "or");
    text = `${includedText} NOT ${formatQueryTree(node.excluded, true)}`;
  } else {
    const operands = node.children.map((child) => formatQueryTree(child, child.kind !== "and"));
    text = operands.join(node.kind === "and" ? " " : " OR ");
  }
  return needsParentheses ? `(${text})` : text;
}
