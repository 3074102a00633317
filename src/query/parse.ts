/** Parses query text into a tree. There are no syntax errors. */
import { isExplicitSyntax, MIN_SENTENCE_WORDS, type OperandToken, type Token, tokenizeQuery } from "./tokenize.ts";
import { parsePhrase, parseWord, type QueryWord } from "./word.ts";

export const MAX_QUERY_BYTES = 64 * 1024;
/** Deeper parentheses are ignored, which keeps the expression within FTS5's parser stack. */
const MAX_NESTING_DEPTH = 6;

export type QueryNode =
  QueryWord | { kind: "and" | "or"; children: QueryNode[] } | { kind: "not"; included: QueryNode; excluded: QueryNode };

export interface Query {
  /** The condition that a turn must match. Undefined if the query only excludes, or has no terms. */
  tree?: QueryNode;
  /** The words that are not negated, in order, including duplicates. */
  words: QueryWord[];
  /** All operands of NOT. The fallbacks need them, since they discard the structure of `tree`. */
  excluded?: QueryNode;
  isSentence: boolean;
}

export function combineNodes(kind: "and" | "or", nodes: (QueryNode | undefined)[]): QueryNode | undefined {
  const children = nodes.flatMap((node) => (node?.kind === kind ? node.children : (node ?? [])));
  return children.length > 1 ? { kind, children } : children[0];
}

function excludeNode(included: QueryNode | undefined, excluded: QueryNode | undefined): QueryNode | undefined {
  return included && excluded ? { kind: "not", included, excluded } : included;
}

/** The operands between two commas or ORs. */
interface Conjunction {
  included: QueryNode[];
  excluded: QueryNode[];
  isCommaDelimited: boolean;
}

interface Disjunction {
  tree?: QueryNode;
  /** Operands of NOT that apply to every alternative. */
  sharedExclusions: QueryNode[];
}

/** A clause such as "so," consists of stop words only, and would match almost every turn. */
function isStopWordClause({ isCommaDelimited, included }: Conjunction): boolean {
  return isCommaDelimited && included.every((node) => node.kind === "word" && node.isStopWord);
}

/** A NOT in the last conjunction only, or in a conjunction of its own, applies to all of `conjunctions`. */
function joinConjunctions(conjunctions: Conjunction[]): Disjunction {
  const nonEmptyConjunctions = conjunctions.filter(({ included }) => included.length > 0);
  const significantConjunctions = nonEmptyConjunctions.filter((conjunction) => !isStopWordClause(conjunction));
  const alternatives = new Set(significantConjunctions.length > 0 ? significantConjunctions : nonEmptyConjunctions);
  const onlyLastExcludes = conjunctions.slice(0, -1).every(({ excluded }) => excluded.length === 0);
  const sharesExclusions = (conjunction: Conjunction): boolean => onlyLastExcludes || !alternatives.has(conjunction);
  const nodes = [...alternatives].map((conjunction) => {
    const localExclusion = sharesExclusions(conjunction) ? undefined : combineNodes("or", conjunction.excluded);
    return excludeNode(combineNodes("and", conjunction.included), localExclusion);
  });
  return {
    tree: combineNodes("or", nodes),
    sharedExclusions: conjunctions.filter(sharesExclusions).flatMap(({ excluded }) => excluded),
  };
}

function applyExclusions({ tree, sharedExclusions }: Disjunction): QueryNode | undefined {
  return excludeNode(tree, combineNodes("or", sharedExclusions));
}

/** A recursive-descent parser, which also collects the included words and the excluded nodes. */
class QueryParser {
  readonly words: QueryWord[] = [];
  readonly exclusions: QueryNode[] = [];
  private readonly hasSingleOperand: boolean;
  private position = 0;

  constructor(private readonly tokens: Token[]) {
    this.hasSingleOperand = tokens.filter((token) => typeof token !== "string").length === 1;
  }

  /** Consumes tokens up to the parenthesis that closes nesting level `depth`, or to the end. */
  parseDisjunction(depth: number, isInsideNot: boolean): Disjunction {
    let conjunction: Conjunction = { included: [], excluded: [], isCommaDelimited: false };
    const conjunctions = [conjunction];
    let ignoredParenthesisCount = 0;
    let isNegated = false;
    while (this.position < this.tokens.length) {
      const token = this.tokens[this.position++] as Token;
      let operand: QueryNode | undefined;
      if (token === ")") {
        if (ignoredParenthesisCount > 0) ignoredParenthesisCount--;
        else if (depth > 0) break;
      } else if (token === "," || token === "OR") {
        conjunction.isCommaDelimited ||= token === ",";
        conjunction = { included: [], excluded: [], isCommaDelimited: token === "," };
        conjunctions.push(conjunction);
      } else if (token === "NOT") {
        isNegated = true;
      } else if (token === "(" && depth >= MAX_NESTING_DEPTH) {
        ignoredParenthesisCount++;
      } else if (token === "(") {
        const nested = this.parseDisjunction(depth + 1, isInsideNot || isNegated);
        operand = applyExclusions(nested);
        if (!nested.tree && !isNegated) conjunction.excluded = conjunction.excluded.concat(nested.sharedExclusions);
      } else if (token !== "AND") {
        operand = this.parseOperand(token);
        if (operand && !isInsideNot && !isNegated) this.words.push(operand);
      }
      if (!operand) continue;
      (isNegated ? conjunction.excluded : conjunction.included).push(operand);
      if (isNegated && !isInsideNot) this.exclusions.push(operand);
      isNegated = false;
    }
    return joinConjunctions(conjunctions);
  }

  private parseOperand({ text, isQuoted, isPrefix = false }: OperandToken): QueryWord | undefined {
    return isQuoted ? parsePhrase(text, isPrefix) : parseWord(text, this.hasSingleOperand);
  }
}

export function parseQuery(text: string): Query {
  const tokens = tokenizeQuery(text);
  const parser = new QueryParser(tokens);
  const tree = applyExclusions(parser.parseDisjunction(0, false));
  return {
    tree,
    words: parser.words,
    excluded: combineNodes("or", parser.exclusions),
    isSentence: !tokens.some(isExplicitSyntax) && parser.words.length >= MIN_SENTENCE_WORDS,
  };
}

/** Returns `query` with each of its `words` replaced by the conjunction of `getReplacement(word)`. */
export function rewriteQuery(query: Query, getReplacement: (word: QueryWord) => QueryWord[]): Query {
  const replacements = new Map(query.words.map((word) => [word, getReplacement(word)]));
  const rewriteNode = (node: QueryNode): QueryNode | undefined => {
    if (node.kind === "word") return combineNodes("and", replacements.get(node) ?? [node]);
    if (node.kind === "not") return excludeNode(rewriteNode(node.included), node.excluded);
    return combineNodes(node.kind, node.children.map(rewriteNode));
  };
  return { ...query, tree: query.tree && rewriteNode(query.tree), words: [...replacements.values()].flat() };
}
