/** Runs every `hark` command that `--help`, the README and the docs show: in the demo if it can, else in a small home. */
import { afterAll, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { renderHelp } from "../../src/cli/help.ts";
import { writeClaudeSession } from "../support/claude.ts";
import { createRepository } from "../support/git.ts";
import { createTempDirectoryFactory, runShell, waitForBackgroundExit } from "../support/hark.ts";

const ROOT = join(import.meta.dir, "..", "..");
const SESSION_ID = "7ec78a59-3b1d-4c52-9a47-0d6e5f21b8c4";
const PLACEHOLDER_VALUES = { REF: "7ec78a59", FILE: "7ec78a59", WORDS: "migration", QUERY: "migration" };
/** Commands that need another program or its data. They must fail for that reason, and not as wrong usage. */
const EXPECTED_FAILURES: [command: RegExp, stderr: RegExp][] = [
  [/--import \S+ \S+\.zip/, /export\.zip: no such file/],
  [/--import /, /found no \w+ data/],
];

/** `hark` and its arguments, up to the first unquoted shell operator, comment or column gap. */
const HARK_COMMAND = /(?:^|\| )(hark(?: (?:'[^']*'|"[^"]*"|[^\s|>&;#'"])+)*)/;

const createHome = createTempDirectoryFactory();
const unavailableServer = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("", { status: 503 }) });
afterAll(() => unavailableServer.stop(true));

function extractCommands(lines: string[]) {
  return lines.flatMap((line) => HARK_COMMAND.exec(line.trim().replace(/^\$ /, ""))?.[1] ?? []);
}

function listMarkdownExamples(path: string) {
  const markdown = readFileSync(join(ROOT, path), "utf8");
  const fencedBlocks = Array.from(markdown.matchAll(/^```.*\n([\s\S]*?)^```/gm), ([, block]) => block);
  // In a console transcript, the lines without a prompt are output.
  const fencedLines = fencedBlocks.flatMap((block) =>
    block.split("\n").filter((line) => (/^\$ /m.test(block) ? line.startsWith("$ ") : !line.startsWith("hark: "))),
  );
  const prose = markdown.replace(/^```[\s\S]*?^```/gm, "");
  const inlineCode = Array.from(prose.matchAll(/`([^`\n]+)`/g), ([, code]) => code.replaceAll("\\|", "|"));
  return extractCommands([...fencedLines, ...(prose.match(/^ {4}hark .*/gm) ?? []), ...inlineCode]);
}

const helpExamples = new Set(extractCommands(renderHelp().match(/^ +\$ .*/gm) ?? []));
const docPaths = readdirSync(join(ROOT, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
const docExamples = new Set(["README.md", ...docPaths].flatMap(listMarkdownExamples)).difference(helpExamples);

async function runExample(example: string) {
  const home = createHome();
  writeClaudeSession(home, { id: SESSION_ID, steps: [{ user: "fix the migration" }] });
  const env = {
    // Nothing is downloaded, and no real Ollama is contacted.
    HARK_MODEL: join(home, "no-model"),
    OLLAMA_HOST: unavailableServer.url.origin,
    HARK_ARCHIVE: undefined,
    HARK_NO_DAILY: example.includes("--daily") ? undefined : "1",
    CLAUDE_CODE_SESSION_ID: example.includes("--this-session") ? SESSION_ID : undefined,
  };
  const args = example
    .slice("hark".length)
    .replace(/ \[[^\]]*\]/g, "")
    .replace(/\b[A-Z]{3,}\b/g, (word) => PLACEHOLDER_VALUES[word] ?? word);
  if (/--(?:blame|commit) /.test(example)) {
    const repository = createRepository(home, ".");
    repository.commitFiles("Add the migration runner", { "src/db/migrate.ts": "migrate();\n".repeat(50) });
    Object.assign(env, repository.env);
  }
  const runWithFlags = (flags: string) => runShell(home, `hark ${flags} ${args} <<< migration`, { env });
  // The demo has no stars.
  if (example.includes("--starred")) return runShell(home, `hark --star 7ec78a59 >/dev/null && hark ${args}`, { env });
  const demoResult = await runWithFlags("--demo");
  if (!demoResult.stderr.includes("--demo writes nothing")) return demoResult;
  if (example.includes("--restore")) await runShell(home, "hark --maintain", { env });
  if (/^ --un(?:forget|exclude) /.test(args)) await runShell(home, `hark ${args.replace("--un", "--")} --yes`, { env });
  // Without a terminal, a destructive command asks for --yes instead of prompting.
  const result = await runWithFlags("");
  const finalResult = /to confirm, run: .* --yes/.test(result.stderr) ? await runWithFlags("--yes") : result;
  await waitForBackgroundExit(home);
  return finalResult;
}

function expectSuccess(example: string, { code, stdout, stderr }: { code: number; stdout: string; stderr: string }) {
  // The picker is tested on a terminal, in test/tui. This message comes after its arguments were accepted.
  if (/ -i(?: |$)/.test(example)) return expect(stderr).toContain("-i needs a terminal");
  // The PATH has no ssh, so no host is contacted. test/storage/sync.test.ts runs these against a server.
  if (/--sync\b/.test(example))
    return expect(stdout + stderr).toMatch(/ssh is not on this machine's PATH|no machine is set up/);
  const [, expectedStderr] = EXPECTED_FAILURES.find(([command]) => command.test(example)) ?? [];
  if (expectedStderr) expect({ code, stderr }).toEqual({ code: 3, stderr: expect.stringMatching(expectedStderr) });
  else expect(code, stderr).toBeOneOf(example.includes("--exit-code") ? [0, 1] : [0]);
}

test("the examples are found", () => {
  expect(helpExamples.size).toBeGreaterThan(50);
  expect(docExamples.size).toBeGreaterThan(20);
});

test.each([...helpExamples])("--help: %s", async (example) => {
  const result = await runExample(example);
  expectSuccess(example, result);
  expect(result.stdout).not.toMatch(/^hark: (?:no hits|0 sessions|no sessions)/);
});

test.each([...docExamples])("docs: %s", async (example) => {
  const result = await runExample(example);
  // Prose also names an action without its value, as in "like `hark --open`".
  const isBareFlag = /^hark --[\w-]+$/.test(example) && result.stderr.includes("needs a value");
  if (isBareFlag) expect(result.code).toBe(2);
  else expectSuccess(example, result);
});
