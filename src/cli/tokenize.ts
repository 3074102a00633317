/** Splits argv into flags and query words. citty cannot: it takes any unknown `-x` for a flag, and rejects nothing. */
import { findAdapter } from "../adapters/registry.ts";
import { FLAGS, type FlagName, isFlagName, listFlagNames } from "./flags/index.ts";

export interface FlagToken {
  kind: "flag";
  name: FlagName;
  value?: string;
  /** As typed, without the value. */
  spelling: string;
}

/** `args` are the arguments that the token was read from. */
export type Token = { args: string[] } & (
  | FlagToken
  | { kind: "word" | "unknownFlag"; text: string }
  /** `-`: the query is read from standard input. */
  | { kind: "stdin" }
  /** `--` and all that follows it. */
  | { kind: "literalWords"; words: string[] }
);

const LONG_FLAG = /^--([A-Za-z][\w-]*)(?:=(.*))?$/s;
const SHORT_FLAG = /^-([A-Za-z])(?:=?(\S+))?$/;
/** Text with whitespace, or with no letter after its dashes, is a query word or a value. */
const FLAG_LIKE = /^--?[A-Za-z]\S*$/;

function findFlagName(spelling: string): FlagName | undefined {
  return isFlagName(spelling) ? spelling : listFlagNames().find((name) => FLAGS[name].aliases?.includes(spelling));
}

function parseLongFlag(argument: string): FlagToken | undefined {
  const [, spelling, value] = LONG_FLAG.exec(argument) ?? [];
  if (!spelling) return undefined;
  const name = findFlagName(spelling);
  if (name) return { kind: "flag", name, value, spelling: `--${spelling}` };
  if (value !== undefined || !findAdapter(spelling)) return undefined;
  return { kind: "flag", name: "provider", value: spelling, spelling: argument };
}

function parseShortFlag(argument: string): FlagToken | undefined {
  const [, letter, value] = SHORT_FLAG.exec(argument) ?? [];
  const name = letter && findFlagName(letter);
  if (!name) return undefined;
  // `-n5` and `-p=claude` have a value attached, but `-newest` is a long flag that lacks a dash.
  const isLongFlagTypo = argument[2] !== "=" && findFlagName(argument.slice(1)) !== undefined;
  if (value !== undefined && (!FLAGS[name].value || isLongFlagTypo)) return undefined;
  return { kind: "flag", name, value, spelling: `-${letter}` };
}

function isValueOfFlag({ name, value }: FlagToken, nextArgument: string | undefined): boolean {
  if (!FLAGS[name].value || value !== undefined || nextArgument === undefined) return false;
  return name === "query" || !(nextArgument === "--" || FLAG_LIKE.test(nextArgument));
}

function readToken(argv: string[], index: number): Token {
  const argument = argv[index] as string;
  const args = [argument];
  if (argument === "--") return { kind: "literalWords", words: argv.slice(index + 1), args: argv.slice(index) };
  if (argument === "-") return { kind: "stdin", args };
  const flag = parseLongFlag(argument) ?? parseShortFlag(argument);
  if (!flag) return { kind: FLAG_LIKE.test(argument) ? "unknownFlag" : "word", text: argument, args };
  if (!isValueOfFlag(flag, argv[index + 1])) return { ...flag, args };
  return { ...flag, value: argv[index + 1], args: argv.slice(index, index + 2) };
}

/** Never throws, so that `isJsonRequested` also works on arguments that are rejected. */
export function tokenizeArguments(argv: string[]): Token[] {
  const tokens: Token[] = [];
  for (let index = 0; index < argv.length; ) {
    const token = readToken(argv, index);
    tokens.push(token);
    index += token.args.length;
  }
  return tokens;
}

export function isJsonRequested(argv: string[]): boolean {
  const token = tokenizeArguments(argv).findLast((each) => each.kind === "flag" && each.name === "json");
  return token?.kind === "flag" && token.value !== "false";
}
