/** Splits the lines of an error into their message, which recurs, and the values that differ between occurrences. */
import { splitTerms } from "./terms.ts";

/** `path` includes URLs and file names. `number` includes addresses, hashes, times and durations. */
export type TokenKind = "word" | "name" | "path" | "number";

export interface ErrorToken {
  kind: TokenKind;
  terms: string[];
  /** Whether punctuation that separates the parts of a message, such as a colon, follows. */
  endsClause: boolean;
}

export interface ErrorLine {
  text: string;
  tokens: ErrorToken[];
  /** Whether it has the syntax of a diagnostic, or a word such as `failed`. */
  statesError: boolean;
}

const MAX_LINE_CHARS = 1000;
const MAX_TOKENS_PER_LINE = 48;
/** Fewer terms, as in `not found`, do not identify an error. */
const MIN_MESSAGE_TERMS = 3;

/** Colour codes whose escape character was lost or spelled out when the text was copied. */
const COPIED_COLOR_CODE = /(?:\\(?:x1b|u001b|033|e)|\^\[|[␛\ufffd])?\[\d{1,3}(?:;\d{1,3}){0,12}m/gi;
const DATE_WORDS =
  /\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?:\d\d? )?)?(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec) +(?=\d)|(?<=:\d\d )(?:[AP]M|UTC|GMT)\b/g;
/** A quoted absolute path may contain spaces. */
const CHUNK = /(["'`])(?:[/~]|[A-Za-z]:\\)[^"'`]{1,300}\1\S*|\S+/g;
const PATH = /[/\\]\.?[\w@*]|\w[/\\]|\w\.[a-z]{1,5}(?:[:(]\d|\W*$)/;
/** `TS2345`, `E0308`, `SC2086`. */
const ERROR_CODE = /^\W*(?:error\[)?[A-Z]{1,6}-?\d{3,5}\W*$/;
const IDENTIFIER = /^\W*["'`‘“]|[a-z]\.[a-z]|[a-z0-9]_[a-z]|^\W*[a-z]+[A-Z]/;

const DIAGNOSTIC_SYNTAX = new RegExp(
  [
    /(?:[Ee]rror|ERROR|Exception|[Ff]atal|FATAL|panic|[Ww]arning)(?: ?\[?[A-Z][\w-]*\]?)?(?::\s|:$|\])/,
    /\w\.[a-z]{1,5}(?::\d+(?::\d+)?:\s|\(\d+,\d+\))/,
    /^\s*(?:npm (?:ERR!|error)|E {2,}|Traceback |at \S.*:\d+\)?$|File ".*", line \d)/,
    /\bE(?:ACCES|ADDRINUSE|CONN[A-Z]+|EXIST|NOENT|NOTFOUND|PERM|PIPE|TIMEDOUT)\b:|\bpanicked at /,
    /: (?:No such file or directory|command not found|Permission denied)/,
  ]
    .map(({ source }) => source)
    .join("|"),
);
const FAILURE_WORD =
  /error|exception|\b(?:fatal|panic|fail(?:s|ed|ure)?|cannot|can't|could(?: not|n't)|unable|denied|refused|rejected|invalid|unknown|unexpected|undefined|unrecognized|missing|timed out|no such|not (?:found|permitted|allowed|defined|installed)|already (?:exists|in use)|ERR!?)(?![\w-])/i;

/** The terms of lines that accompany any failure: exit statuses, test summaries, the headings of stack traces. */
const GENERIC_TERMS = new Set(
  `a after an and assert assertion assertionerror at be build but by call check code command compilation compile complete
  completed deeply due e elifecycle ended equal err error errors exit exited expect expected fail failed failing failure
  failures false fatal file files for found got in is issue issues job last lifecycle line log make most ms non not npm
  occurred of ok one out output pass passed pnpm previous problem problems process ran received recent return returned
  run running s script see short signal skipped status stderr stdout suite suites summary task terminated test tests
  the this to tobe toequal total traceback true want warning warnings was with yarn zero above below more info`.split(
    /\s+/,
  ),
);
const STACK_FRAME = /^(?:at \S|File ".*", line \d)/;
/** These name a failed script or test, and say nothing about the cause. */
const FAILURE_SUMMARY =
  /^\W*(?:FAIL(?:ED)?\b|fail\)|not ok\b|make(?:\[\d+\])?: \*\*\* \[|Command failed)|error: (?:(?:script|recipe) .* (?:exited|failed)|could not compile |failed to push some refs|aborting due to|expect\(\w+\))|\btask failed$|\b(?:too many|some|\d+) errors\b/i;
/** A runner's echo of its command, or source code: after a line number, or ending as a statement does. */
const QUOTED_CODE = /^[$>+] |^[\d ]*\d *[│|]|(?:[{(]|\);|&&)$/;

function classifyChunk(chunk: string, terms: string[]): TokenKind {
  if (ERROR_CODE.test(chunk)) return "word";
  if (PATH.test(chunk)) return "path";
  if (terms.some((term) => /\d/.test(term))) return "number";
  return IDENTIFIER.test(chunk) ? "name" : "word";
}

function parseLine(line: string): ErrorLine {
  const text = line.slice(0, MAX_LINE_CHARS).trim();
  const chunks = text.replace(DATE_WORDS, "0 ").match(CHUNK) ?? [];
  const tokens = chunks.flatMap((chunk): ErrorToken[] => {
    const terms = splitTerms(chunk);
    return terms.length > 0 ? [{ kind: classifyChunk(chunk, terms), terms, endsClause: /[:;,.)\]]$/.test(chunk) }] : [];
  });
  const statesError =
    DIAGNOSTIC_SYNTAX.test(text) || FAILURE_WORD.test(chunks.filter((chunk) => !/^-|[/\\]/.test(chunk)).join(" "));
  return { text, tokens: tokens.slice(0, MAX_TOKENS_PER_LINE), statesError };
}

function splitLines(text: string): string[] {
  return Bun.stripANSI(text)
    .replace(COPIED_COLOR_CODE, "")
    .split(/[\r\n]+/);
}

/** Whether `text` contains output of a compiler, a runtime or a shell, as opposed to prose about one. */
export function hasDiagnosticSyntax(text: string): boolean {
  return splitLines(text).some((line) => DIAGNOSTIC_SYNTAX.test(line.slice(0, MAX_LINE_CHARS)));
}

export const isMessageToken = ({ kind }: ErrorToken): boolean => kind === "word" || kind === "name";

/** Returns the terms of `line` without its paths and numbers. It is equal for all occurrences of an error. */
export function getMessageKey({ tokens }: ErrorLine): string {
  return tokens.flatMap((token) => (isMessageToken(token) ? token.terms : [])).join(" ");
}

function isDistinctive(line: ErrorLine): boolean {
  const terms = getMessageKey(line).split(" ");
  const hasSpecificTerm = terms.some((term) => !GENERIC_TERMS.has(term));
  return terms.length >= MIN_MESSAGE_TERMS && hasSpecificTerm;
}

/** Returns the lines of `text` that could identify an error, in order, and one for each message. */
export function parseErrorLines(text: string): ErrorLine[] {
  const lines = splitLines(text).map(parseLine).filter(isDistinctive);
  return Array.from(Map.groupBy(lines, getMessageKey).values(), ([firstLine]) => firstLine as ErrorLine);
}

/** Whether `line` states the cause of a failure, and not just that a script or a test failed. */
export function statesCause({ text, statesError }: ErrorLine): boolean {
  return statesError && !FAILURE_SUMMARY.test(text) && !STACK_FRAME.test(text) && !QUOTED_CODE.test(text);
}

/** Returns the runs of adjacent `tokens` that satisfy `isIncluded`, each as its terms. */
export function listTermRuns(
  tokens: ErrorToken[],
  isIncluded: (token: ErrorToken) => boolean,
  splitsClauses = false,
): string[][] {
  const runs: string[][] = [[]];
  for (const token of tokens) {
    if (isIncluded(token)) runs.at(-1)?.push(...token.terms);
    if (!isIncluded(token) || (splitsClauses && token.endsClause)) runs.push([]);
  }
  return runs.filter((run) => run.length > 0);
}

/** Whether `text` is a diagnostic without a question about it. */
export function isBareError(text: string): boolean {
  return hasDiagnosticSyntax(text) && !/^\s*(?:how|why|what|when|where|which|who|did|have)\b|\?\s*$/i.test(text);
}
