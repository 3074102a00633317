/** Parses argv. The tokens are validated here, and citty then converts them to typed values. */
import type { ArgDef, ArgsDef } from "citty";
import { UsageError } from "../lib/errors.ts";
import { findNearestName } from "../render/suggest.ts";
import {
  FLAGS,
  type FlagName,
  type FlagValues,
  listFlagNames,
  listFlagSpellings,
  listHarnessFlags,
} from "./flags/index.ts";
import { type FlagToken, type Token, tokenizeArguments } from "./tokenize.ts";

export interface ParsedArguments {
  flags: FlagValues;
  /** The flags that are set, in order, each with the spelling that was typed. */
  spellingByFlag: Map<FlagName, string>;
  /** Bare words, in order. */
  words: string[];
  /** Whether a lone `-` asks for the query from standard input. */
  readsStdin: boolean;
  /** For printing a command that shows more. */
  argvWithoutLimit: string[];
}

/** Also options of other programs, so beside any query text they are query words: `hark ls -h`. */
const AMBIGUOUS_FLAGS = ["-h", "-v"];
/** Subcommands of similar tools. Before other query text they are dropped. */
const SEARCH_VERBS = ["search", "find"];

function createUnknownFlagError(argument: string): UsageError {
  const spelling = argument.startsWith("--") ? argument.replace(/=.*/s, "") : argument;
  const safeNames = listFlagNames().filter((name) => !FLAGS[name].isDestructive);
  const suggestion = findNearestName(spelling, [...safeNames.flatMap(listFlagSpellings), ...listHarnessFlags()]);
  const advice = suggestion ? `did you mean ${suggestion}?` : "hark --help lists the flags.";
  return new UsageError(
    `unknown flag ${spelling}; ${advice} To search for it as text, put -- before it: hark -- ${spelling}`,
  );
}

/** Returns the normalized value. For a flag that takes none, that is "true" or "false". */
function validateFlagValue({ name, value, spelling }: FlagToken, hasLatestFlag: boolean): string {
  const flag = FLAGS[name];
  if (!flag.value) {
    if (value === undefined || value === "true" || value === "false") return value ?? "true";
    throw new UsageError(`${spelling} takes no value`);
  }
  if (value === undefined && (flag.isValueOptional || (flag.acceptsLatest && hasLatestFlag))) return "";
  const allowedValues = flag.choicesOnly ? flag.choices?.join(", ") : undefined;
  if (value === undefined || (value.trim() === "" && name !== "query")) {
    const expected = allowedValues ?? `${flag.value}${flag.acceptsLatest ? ", or --latest" : ""}`;
    throw new UsageError(`${spelling} needs a value (${expected}), as in: hark ${flag.example}`);
  }
  if (!allowedValues) return value;
  const choice = value.trim().toLowerCase();
  if (!flag.choices?.includes(choice))
    throw new UsageError(`${spelling} takes one of ${allowedValues}, not "${value}"`);
  return choice;
}

/** One value for each flag. citty keeps only the last of a repeated flag, so lists are joined here. */
function collectFlagValues(flagTokens: FlagToken[]): Map<FlagName, string> {
  const hasLatestFlag = flagTokens.some(({ name, value }) => name === "latest" && value !== "false");
  const valueByFlag = new Map<FlagName, string>();
  for (const token of flagTokens) {
    const value = validateFlagValue(token, hasLatestFlag);
    const previousValue = valueByFlag.get(token.name);
    const { repeatSeparator } = FLAGS[token.name];
    const isListItem = repeatSeparator !== undefined && previousValue !== undefined;
    valueByFlag.set(token.name, isListItem ? previousValue + repeatSeparator + value : value);
  }
  return valueByFlag;
}

/** citty's definition of the named rows of the flag table. */
function buildArgsDefinition(names: FlagName[]): ArgsDef {
  const entries = names.map((name): [FlagName, ArgDef] => {
    const { value, choices = [], choicesOnly, help: description } = FLAGS[name];
    if (choicesOnly) return [name, { type: "enum", options: [...choices], description }];
    return [name, value ? { type: "string", valueHint: value, description } : { type: "boolean", description }];
  });
  return Object.fromEntries(entries);
}

async function convertFlagValues(valueByFlag: Map<FlagName, string>): Promise<FlagValues> {
  // A search without flags does not pay for loading citty.
  if (valueByFlag.size === 0) return {};
  const { parseArgs } = await import("citty");
  const canonicalArgv = Array.from(valueByFlag, ([name, value]) => `--${name}=${value}`);
  return parseArgs(canonicalArgv, buildArgsDefinition([...valueByFlag.keys()])) as FlagValues;
}

function isQueryText(token: Token): boolean {
  if (token.kind === "literalWords") return token.words.length > 0;
  return token.kind === "flag" ? token.name === "query" : true;
}

function demoteAmbiguousFlags(tokens: Token[]): Token[] {
  if (!tokens.some(isQueryText)) return tokens;
  return tokens.map((token) => {
    const isAmbiguous = token.kind === "flag" && AMBIGUOUS_FLAGS.includes(token.spelling);
    return isAmbiguous ? { kind: "word", text: token.spelling, args: token.args } : token;
  });
}

/** A lone `-` still asks for standard input, but beside other words it is punctuation. */
function listTextWords(tokens: Token[]): string[] {
  const words = tokens.flatMap((token) => {
    if (token.kind === "literalWords") return token.words;
    return token.kind === "flag" ? [] : token.args;
  });
  return words.join() === "-" ? [] : words;
}

function listQueryWords(tokens: Token[]): string[] {
  if (tokens.some((token) => token.kind === "flag" && FLAGS[token.name].acceptsText)) return listTextWords(tokens);
  const queryTokens = tokens.filter(isQueryText);
  const firstWord = queryTokens.find(({ kind }) => kind === "word");
  const hasVerb = firstWord?.kind === "word" && SEARCH_VERBS.includes(firstWord.text) && queryTokens.length > 1;
  const words = queryTokens.flatMap((token) => {
    if (token.kind === "literalWords") return token.words;
    return token.kind === "word" ? [token.text] : [];
  });
  // A regular expression is matched as typed.
  return hasVerb && !tokens.some((token) => token.kind === "flag" && token.name === "regex") ? words.slice(1) : words;
}

export async function parseArguments(argv: string[]): Promise<ParsedArguments> {
  const tokens = demoteAmbiguousFlags(tokenizeArguments(argv));
  for (const token of tokens) if (token.kind === "unknownFlag") throw createUnknownFlagError(token.text);
  const flagTokens = tokens.filter((token) => token.kind === "flag");
  const flags = await convertFlagValues(collectFlagValues(flagTokens));
  const setTokens = flagTokens.filter(({ name }) => flags[name] !== false);
  const tokensWithoutLimit = tokens.filter((token) => token.kind !== "flag" || token.name !== "limit");
  return {
    flags,
    spellingByFlag: new Map(setTokens.map(({ name, spelling }) => [name, spelling])),
    words: listQueryWords(tokens),
    readsStdin: tokens.some(({ kind }) => kind === "stdin"),
    argvWithoutLimit: tokensWithoutLimit.flatMap(({ args }) => args),
  };
}
