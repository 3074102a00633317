/** Argument parsing and command selection, without a process. */
import { describe, expect, test } from "bun:test";
import { parseArguments } from "../../src/cli/args.ts";
import { COMMANDS } from "../../src/cli/command-table.ts";
import { buildFilters, parseLimit } from "../../src/cli/flag-values.ts";
import { addDashes, FLAGS, listFlagNames } from "../../src/cli/flags/index.ts";
import { SHORT_HELP } from "../../src/cli/help.ts";
import { selectCommand } from "../../src/cli/select-command.ts";
import { isJsonRequested, tokenizeArguments } from "../../src/cli/tokenize.ts";
import { UsageError } from "../../src/lib/errors.ts";

const splitLine = (line: string) => line.split(" ").filter(Boolean);
const parseLine = (line: string) => parseArguments(splitLine(line));
const selectForLine = async (line: string) => selectCommand(await parseLine(line));

async function getUsageMessage(line: string) {
  const error = await selectForLine(line).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  return error.message;
}

describe("parseArguments", () => {
  test.each([
    ["a b", ["a", "b"]],
    ["a --json b", ["a", "b"]],
    ["a -- --json -n", ["a", "--json", "-n"]],
    ["search a", ["a"]],
    ["find -q a", []],
    ["search", ["search"]],
    ["a search b", ["a", "search", "b"]],
    ["-- search a", ["search", "a"]],
    ["ls -h", ["ls", "-h"]],
    ["-v grep", ["-v", "grep"]],
    ["-1 --2 -> ---", ["-1", "--2", "->", "---"]],
  ])("%s has the words %j", async (line, expectedWords) => {
    expect((await parseLine(line)).words).toEqual(expectedWords);
  });

  test.each([
    ["-n 5", "limit", "5"],
    ["-n5", "limit", "5"],
    ["-n=5", "limit", "5"],
    ["--limit=5 --limit 6", "limit", "6"],
    ["--days -1", "days", "-1"],
    ["--project=a=b", "project", "a=b"],
    ["--project=--no-x", "project", "--no-x"],
    ["-p claude --source codex --gemini", "provider", "claude,codex,gemini"],
    ["-q a --search b", "query", "a b"],
    ["-q --force", "query", "--force"],
    ["-q false", "query", "false"],
    ["--daily ON", "daily", "on"],
    ["--json", "json", true],
    ["--json=true", "json", true],
    ["--json --json=false", "json", false],
    ["--include-self", "include-self", true],
    ["--recap --latest", "recap", ""],
  ])("%s sets %s to %p", async (line, name, expectedValue) => {
    expect((await parseLine(line)).flags[name]).toBe(expectedValue);
  });

  test("an argument with whitespace is a query word, even if it starts like a flag", async () => {
    expect((await parseArguments(["--force push"])).words).toEqual(["--force push"]);
  });

  test("argvWithoutLimit drops every form of the limit and nothing else", async () => {
    const { argvWithoutLimit } = await parseLine("a -n 5 --here -n7 --limit=9 -- -n 3");
    expect(argvWithoutLimit).toEqual(["a", "--here", "--", "-n", "3"]);
  });

  test.each([
    ["--project", /--project needs a value/],
    ["--project --here", /--project needs a value/],
    ["--recap", /needs a value \(REF, or --latest\)/],
    ["--recap= --latest", /needs a value/],
    ["--forget --latest --yes", /--forget needs a value \(REF\)/],
    ["--here=shop", /--here takes no value/],
    ["--daily sometimes", /takes one of status, on, off, not "sometimes"/],
    ["--constructor", /unknown flag --constructor/],
    ["--bogus=value", /unknown flag --bogus;.*hark -- --bogus$/],
  ])("%s is rejected", async (line, expectedMessage) => {
    expect(await getUsageMessage(line)).toMatch(expectedMessage);
  });
});

describe("suggestions for an unknown flag", () => {
  test.each([
    ["--contxt", "--context"],
    ["--cladue", "--claude"],
    ["-newest", "--newest"],
    ["--JSON", "--json"],
    ["--include_self", "--include-self"],
    ["--proj", "--project"],
    ["-N", "-n"],
  ])("%s suggests %s", async (flag, expectedFlag) => {
    expect(await getUsageMessage(flag)).toContain(`did you mean ${expectedFlag}?`);
  });

  test.each(["--zebra", "--overwrite", "-z"])("%s has no near flag", async (flag) => {
    expect(await getUsageMessage(flag)).not.toContain("did you mean");
  });

  test.each(listFlagNames().filter((name) => FLAGS[name].isDestructive))("--%s is never suggested", async (name) => {
    expect(await getUsageMessage(`--${name}x`)).not.toContain(`did you mean --${name}?`);
  });
});

describe("selectCommand", () => {
  test.each([
    ["", "search"],
    ["open", "search"],
    ["--latest", "open"],
    ["--latest --here --full --user", "open"],
    ["--latest word", "search"],
    ["--latest --sessions", "search"],
    ["--reindex", "maintain"],
    ["--reindex word", "search"],
    ["--latest --resume --here", "resume"],
    ["--recap --latest --codex --days 3", "recap"],
    ["--open --latest", "open"],
    ["--where --verify=false", "where"],
    ["--skill export hark-session-recall", "skill"],
    ["--where --verify word --help", "help"],
    ["--open abcd -h", "h"],
    ["-V", "version"],
  ])("%j selects %s", async (line, expectedCommand) => {
    expect(await selectForLine(line)).toBe(expectedCommand);
  });

  test.each([
    ["--restore all --codex", /^--codex has no effect on --restore, which takes only --json/],
    ["--restore all --since garbage", /^--since has no effect on --restore/],
    ["--where --role bogus", /^--role has no effect on --where/],
    ["--recap abcd --days abc", /^--days has no effect on --recap with a REF/],
    ["--open abcd --latest", /^--latest has no effect on --open with a REF/],
    ["--maintain -n 5", /^-n has no effect on --maintain/],
    ["--mcp --json", /takes no other flag/],
    ["word --yes", /^--yes has no effect on a search; it applies to --forget/],
    ["--demo --maintain", /--demo writes nothing/],
    ["--where --verify", /cannot be combined/],
    ["--open abcd word", /use --in abcd/],
    ["--where -", /takes no query words/],
  ])("%s is rejected", async (line, expectedMessage) => {
    expect(await getUsageMessage(line)).toMatch(expectedMessage);
  });

  test("every flag is an action, or is accepted by a command", () => {
    const acceptedFlags = new Set(Object.values(COMMANDS).flatMap(({ flags }) => flags));
    expect(
      listFlagNames()
        .filter((name) => !FLAGS[name].action && !acceptedFlags.has(name))
        .map(addDashes),
    ).toEqual([]);
  });
});

describe("flag values", () => {
  test.each([
    ["20", 20],
    [" 1,000 ", 1000],
    ["10_000", 10_000],
  ])("the limit %j is %d", (input, expectedLimit) => expect(parseLimit(input)).toBe(expectedLimit));

  test.each(["0", "many", "1.5", "1,5", "Infinity"])("the limit %j is rejected", (input) => {
    expect(() => parseLimit(input)).toThrow("whole number above 0");
  });

  test("--days takes a positive number, with or without a unit", () => {
    expect(["1.5", "3d", "7 days"].map((days) => buildFilters({ days }).days)).toEqual([1.5, 3, 7]);
    expect(() => buildFilters({ days: "-1" })).toThrow("number above 0");
  });
});

test.each([
  ["--json --bogus", true],
  ["--bogus --json=true", true],
  ["--json --json=false", false],
  ["-q --json", false],
  ["-- --json", false],
])("isJsonRequested(%j) is %p", (line, expected) => expect(isJsonRequested(splitLine(line))).toBe(expected));

test("the short help fits 80 columns and 24 rows with a prompt, and names only flags that exist", () => {
  const lines = SHORT_HELP.split("\n");
  expect(lines.length).toBeLessThan(23);
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
  expect(tokenizeArguments(SHORT_HELP.split(/\s+/)).filter(({ kind }) => kind === "unknownFlag")).toEqual([]);
});
