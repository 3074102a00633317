import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { listFlagNames, listFlagSpellings, listHarnessFlags } from "../../src/cli/flags/index.ts";
import { writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory, runHark } from "../support/hark.ts";
import { isToolMissing, runTool } from "../support/tools.ts";

const createHome = createTempDirectoryFactory();
const LONG_FLAGS = [...listFlagNames().flatMap(listFlagSpellings), ...listHarnessFlags()]
  .filter((flag) => flag.length > 2)
  .sort();

/** What is typed after `hark`, and the one word that its last word then becomes. */
const CASES = [
  ["--this-s", "--this-session"],
  ["some words --aid", "--aider"],
  ["--daily st", "status"],
  ["--skill ex", "export"],
  ["-p gem", "gemini"],
  ["--role user,assi", "user,assistant"],
  ["--file no", "notes.md"],
];

async function createHomeWithScript(shell: string, name: string) {
  const home = createHome();
  writeTestFile(home, "notes.md", "");
  writeTestFile(home, name, (await runHark(home, ["--completions", shell])).stdout);
  return home;
}

async function readOutputLines(home: string, command: string[]) {
  const { stdout, stderr } = await runTool(home, command, { env: { TERM: "xterm", LANG: "C.UTF-8" } });
  expect(stderr).toBe("");
  return stdout.split("\n").filter(Boolean);
}

const COMPLETERS = {
  async bash(line: string) {
    const script = `source ./script; COMP_WORDS=(hark "$@"); COMP_CWORD=$#; _hark; printf '%s\\n' "\${COMPREPLY[@]}"`;
    return readOutputLines(await createHomeWithScript("bash", "script"), [
      "bash",
      "-c",
      script,
      "bash",
      ...line.split(" "),
    ]);
  },
  async fish(line: string) {
    const command = ["fish", "-c", `source ./script; complete -C 'hark ${line}'`];
    return (await readOutputLines(await createHomeWithScript("fish", "script"), command)).map(
      (candidate) => candidate.split("\t")[0],
    );
  },
};

for (const [shell, listCandidates] of Object.entries(COMPLETERS)) {
  describe.skipIf(isToolMissing(shell))(shell, () => {
    test.each(CASES)("completes %s to %s", async (line, expectedWord) =>
      expect(await listCandidates(line)).toEqual([expectedWord]),
    );
    test("offers every flag", async () => expect((await listCandidates("--")).sort()).toEqual(LONG_FLAGS));
    test.each(["no", "--project no", "-- --cla"])("offers nothing for the text in: %s", async (line) => {
      expect(await listCandidates(line)).toEqual([]);
    });
  });
}

describe.skipIf(isToolMissing("zsh"))("zsh", () => {
  const COMPINIT = "autoload -U compinit; compinit -u -D";

  async function completeLine(line: string, setup = `fpath=(~/functions $fpath); ${COMPINIT}`) {
    const command = ["zsh", "-f", join(import.meta.dir, "..", "support", "complete.zsh"), setup, `hark ${line}`];
    const [result = ""] = await readOutputLines(await createHomeWithScript("zsh", "functions/_hark"), command);
    return result.replace(/[ ,]$/, "").split(" ").at(-1);
  }

  test.each(CASES)("completes %s to %s", async (line, expectedWord) =>
    expect(await completeLine(line)).toBe(expectedWord),
  );
  test("does not complete query words", async () => expect(await completeLine("no")).toBe("no"));
  test("works when sourced", async () => {
    expect(await completeLine("--this-s", `${COMPINIT}; source ~/functions/_hark`)).toBe("--this-session");
  });
});

test("printing completions writes nothing, since Homebrew does it during an install", async () => {
  const home = createHome();
  writeTestFile(home, ".claude/settings.json", "{}");
  const env = { HARK_NO_SKILLS: undefined, HARK_NO_RETENTION_FIX: undefined, HARK_NO_DAILY: undefined };
  expect((await runHark(home, ["--completions", "bash"], { env })).code).toBe(0);
  expect(readdirSync(home, { recursive: true }).sort()).toEqual([".claude", join(".claude", "settings.json")]);
  expect(await Bun.file(join(home, ".claude", "settings.json")).text()).toBe("{}");
});

test("an unknown shell is a usage error that names the known ones", async () => {
  const { code, stderr } = await runHark(createHome(), ["--completions", "tcsh"]);
  expect(code).toBe(2);
  expect(stderr).toContain("bash, zsh, fish");
});
