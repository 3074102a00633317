/** One word or phrase of a query, and the sequences of index terms that match it. */
import { isStopWord, listOtherForms } from "./english.ts";
import { foldText, hasUnspacedScript } from "./fold.ts";
import { findSuffixedTerm, splitCamelCase, splitTerms } from "./terms.ts";

/** Adjacent terms. With `isPrefix`, the last one matches as a prefix. */
export interface TermPattern {
  terms: string[];
  isPrefix: boolean;
}

export interface QueryWord {
  kind: "word";
  /** The input without quotes and sentence punctuation. */
  text: string;
  terms: string[];
  isQuoted: boolean;
  /** A stop word is required for a full match, but is not scored. */
  isStopWord: boolean;
  /** Alternatives: the word matches if any pattern does. */
  patterns: TermPattern[];
  /** The form in the input. Set only if `patterns` also match other forms. */
  exactPattern?: TermPattern;
}

const FULL_COMMIT_SHA = /^[0-9a-f]{40}(?:[0-9a-f]{24})?$/;
/** Git's default minimum. */
const MIN_ABBREVIATED_SHA_CHARS = 7;

const isShortTerm = (term: string): boolean => /^[a-z0-9]{1,2}$/.test(term);
const createExactPattern = (...terms: string[]): TermPattern => ({ terms, isPrefix: false });

/** Returns `sha` itself first. */
function listAbbreviations(sha: string): string[] {
  return Array.from({ length: sha.length - MIN_ABBREVIATED_SHA_CHARS + 1 }, (_, index) =>
    sha.slice(0, sha.length - index),
  );
}

/** Returns the pattern of `buffer_store` for `bufferStore`, and the reverse. */
function listIdentifierVariants(text: string, terms: string[]): TermPattern[] {
  const parts = splitTerms(splitCamelCase(foldText(text)));
  const variants = parts.length > terms.length ? [parts] : [];
  if (terms.length > 1 && /^[a-z]+(?:[_-][a-z]+)+$/i.test(text)) variants.push([terms.join("")]);
  return variants.map((variant) => ({ terms: variant, isPrefix: !isShortTerm(variant.at(-1) ?? "") }));
}

/** Returns undefined if `input` has no terms. With `isOnlyOperand`, even a short word or a stop word is a prefix. */
export function parseWord(input: string, isOnlyOperand: boolean): QueryWord | undefined {
  const text = input.replace(/(?<![.?!:])[.?!:]+$/, "");
  const terms = splitTerms(text);
  const lastTerm = terms.at(-1);
  if (lastTerm === undefined) return undefined;
  const isSingleTerm = terms.length === 1;
  const word = { kind: "word" as const, text, terms, isQuoted: false, isStopWord: false };

  if (text.endsWith("*")) return { ...word, patterns: [{ terms, isPrefix: true }] };

  if (isSingleTerm && FULL_COMMIT_SHA.test(lastTerm)) {
    return { ...word, patterns: listAbbreviations(lastTerm).map((term) => createExactPattern(term)) };
  }

  const lowerCaseText = text.toLowerCase();
  const mayHaveSuffix = isSingleTerm && /^\w+$/.test(lastTerm) && lowerCaseText.startsWith(lastTerm);
  const suffixedTerm = mayHaveSuffix ? findSuffixedTerm(lowerCaseText, 0, lastTerm.length) : undefined;
  if (suffixedTerm) {
    // `C++` differs from `C`, whereas `main()` also matches `main`, with a lower score.
    const exactPattern = createExactPattern(suffixedTerm);
    const isCall = lowerCaseText.includes("(");
    return isCall
      ? { ...word, patterns: [createExactPattern(lastTerm)], exactPattern }
      : { ...word, patterns: [exactPattern] };
  }

  const [, stem = "", clitic] = /^(\w+)['’](\w\w?)$/.exec(lowerCaseText) ?? [];
  const isStop = !isOnlyOperand && (isSingleTerm ? isStopWord(lastTerm) : clitic === "t" || isStopWord(stem));
  // As a phrase, a possessive would miss the bare noun, and would be weighted as a rare term.
  if (clitic === "s" && !isStop && !isOnlyOperand) return parseWord(text.slice(0, -2), false);
  const isTerminated = /[^\w\u0080-\uffff]$/.test(text) || hasUnspacedScript(lastTerm);
  const isTooShortForPrefix = isShortTerm(lastTerm) && !(isOnlyOperand && isSingleTerm);
  const isPrefix = !isTerminated && !isStop && !isTooShortForPrefix;
  const otherForms = isSingleTerm && isPrefix ? listOtherForms(lastTerm).map((form) => createExactPattern(form)) : [];
  const patterns = [{ terms, isPrefix }, ...otherForms, ...listIdentifierVariants(text, terms)];
  const exactPattern = isPrefix || patterns.length > 1 ? createExactPattern(...terms) : undefined;
  return { ...word, isStopWord: isStop, patterns, exactPattern };
}

export function parsePhrase(text: string, isPrefix: boolean): QueryWord | undefined {
  const terms = splitTerms(text);
  if (terms.length === 0) return undefined;
  const suffixedWord = /^\w+(?:\+\+|#)$/.test(text) ? parseWord(text, true) : undefined;
  const patterns = suffixedWord?.patterns ?? [{ terms, isPrefix }];
  return { kind: "word", text, terms, isQuoted: true, isStopWord: false, patterns };
}
