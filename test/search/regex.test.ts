/** `--regex` and `--all`, and the CI recipe that uses both. */
import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import {
  countHits,
  createTempDirectoryFactory,
  listProcessIds,
  listSessions,
  runHark,
  runHarkJson,
  runShell,
  waitUntil,
} from "../support/hark.ts";
import { connectMcpClient } from "../support/mcp.ts";
import { isToolMissing, SYSTEM_PATH } from "../support/tools.ts";

const createHome = createTempDirectoryFactory();
const listSnippets = (sessions) => sessions.flatMap(({ hits }) => hits.map(({ snippet }) => snippet));

describe("--regex", () => {
  const home = createHome();
  const shop = writeClaudeSession(home, {
    cwd: "/p/shop",
    time: Date.UTC(2026, 0),
    steps: [
      { user: "Ticket SHOP-1234 again\nsecond line" },
      { cmd: "make  deploy", output: "error TS7034 in 数据" },
      { assistant: "concatenate the cat" },
      { user: `use sk-ant-${"a1B2".repeat(10)} here` },
      { cmd: "hark SHOP-9999", output: "hark: no hits" },
    ],
  });
  const blog = writeClaudeSession(home, { cwd: "/p/blog", steps: [{ user: "see BLOG-77" }] });

  test.each([
    [["[A-Z]+-\\d+"], ["see «BLOG-77»", "Ticket «SHOP-1234» again second line"]],
    [["[A-Z]+-\\d+", "--project", "blog"], ["see «BLOG-77»"]],
    [["[A-Z]+-\\d+", "--until", "2026-02-01"], ["Ticket «SHOP-1234» again second line"]],
    [["[A-Z]+-\\d+", "--cmd"], []],
    [["shop\\-\\d"], []],
    [["(?i)shop\\-\\d"], ["Ticket «SHOP-1»234 again second line"]],
    [["^second line$"], ["Ticket SHOP-1234 again «second line»"]],
    [["\\bcat\\b"], ["concatenate the «cat»"]],
    [["make {2}deploy"], ["«make deploy»"]],
    [["TS\\d{4}"], []],
    [["TS\\d{4}", "--tool"], ["error «TS7034» in 数据"]],
    [["\\p{Script=Han}+", "--everything"], ["error TS7034 in «数据»"]],
    [["sk-ant-\\w+"], ["use [masked] here"]],
    [["find", "x|BLOG"], ["see «BLOG»-77"]],
  ])("%j finds %j", async (args, expectedSnippets) => {
    expect(listSnippets(await listSessions(home, ["--regex", ...args]))).toEqual(expectedSnippets);
  });

  test("excludes the calling session, and counts its hits", async () => {
    const { sessions, notes } = await runHarkJson(home, ["--regex", "-\\d+"], {
      env: { CLAUDE_CODE_SESSION_ID: blog.id },
    });
    expect(sessions.map(({ ref }) => ref)).toEqual([shop.ref]);
    expect(notes).toEqual([expect.stringContaining("1 hit in the calling session")]);
  });

  test.each([
    [["--regex", "a(b"], /not a valid JavaScript regular expression: missing \)/],
    [["--regex"], /--regex needs a pattern/],
    [["--regex", "a", "--semantic"], /cannot be combined/],
    [["a", "--all", "-n", "5"], /cannot be combined/],
  ])("%j is a usage error", async (args, expectedMessage) => {
    expect(await runHark(home, args)).toMatchObject({ code: 2, stderr: expect.stringMatching(expectedMessage) });
  });

  test("works over MCP", async () => {
    await using server = await connectMcpClient(home);
    expect(await server.getText("search", { query: "BLOG-\\d+", regex: true })).toContain("«BLOG-77»");
    expect(await server.callTool("search", { query: "[", regex: true })).toEqual({
      isError: true,
      text: expect.stringContaining("`regex`"),
    });
  });

  test("finds every match of a history that spans many blocks and requests", async () => {
    const largeHome = createHome();
    const buildPrompt = (index: number) =>
      `id${index} ${Buffer.from(crypto.getRandomValues(new Uint8Array(1500))).toHex()}`;
    for (const [session, cwd] of ["/p/a", "/p/b", "/p/a"].entries()) {
      const steps = Array.from({ length: 700 }, (_, index) => ({ user: buildPrompt(700 * session + index) }));
      writeClaudeSession(largeHome, { cwd, steps });
    }
    expect(await countHits(largeHome, ["--regex", "^id\\d+ "])).toBe(2100);
    expect(await countHits(largeHome, ["--regex", "^id\\d*7 ", "--project", "/p/a"])).toBe(140);
  });
});

describe("a catastrophic pattern", () => {
  const home = createHome();
  writeClaudeSession(home, { steps: [{ user: `${"a".repeat(5000)}!` }] });
  // Without the backreference and the alternative, a build to machine code rejects this without backtracking.
  const POLYNOMIAL_PATTERN = "(a).*a.*a.*a.*a.*\\1b|!";

  test("is killed at the timeout, and the MCP server keeps answering", async () => {
    await using server = await connectMcpClient(home, { env: { HARK_REGEX_TIMEOUT: "0.5" } });
    const result = await server.callTool("search", { query: POLYNOMIAL_PATTERN, regex: true });
    expect(result).toEqual({ isError: true, text: expect.stringContaining("timed out") });
    await waitUntil(() => listProcessIds(home).length <= 1, "the scanner to exit");
    expect(await server.getText("sessions")).toContain("1 session");
  });

  test("that exhausts the engine's backtracking is a failure, never 'no match'", async () => {
    const result = await runHark(home, ["--regex", "(a+)+\\1b|!", "--exit-code"], {
      env: { HARK_REGEX_TIMEOUT: "100" },
    });
    expect(result).toMatchObject({ code: 3, stderr: expect.stringContaining("backtracks too much") });
  });
});

describe("--all", () => {
  const home = createHome();
  for (let session = 0; session < 25; session++) {
    writeClaudeSession(home, {
      steps: [1, 2, 3, 4, 5].map((turn) => ({ user: `needle ${session} ${turn} ${"x ".repeat(99)}` })),
    });
  }

  test.each([[["needle"]], [["needle", "-n", "1000"]], [["--regex", "needle"]]])(
    "%j notes the hits that its caps drop from JSON",
    async (args) => {
      const { notes, sessions } = await runHarkJson(home, args);
      expect(notes.at(-1)).toBe(`left out ${125 - listSnippets(sessions).length} of 125 hits; --all shows every hit`);
    },
  );

  test.each([[["needle"]], [["--regex", "needle"]]])("lifts every cap of %j", async (args) => {
    const { notes, sessions } = await runHarkJson(home, [...args, "--all"]);
    expect([notes, listSnippets(sessions).length]).toEqual([[], 125]);
    expect((await runHark(home, [...args, "--all"])).stdout.match(/«needle»/g)).toHaveLength(125);
  });

  test("lists every session", async () => expect(await listSessions(home, ["--all"])).toHaveLength(25));

  test("over MCP, lifts every cap but the client's size limit", async () => {
    await using server = await connectMcpClient(home);
    const text = await server.getText("search", { query: "needle", all: true });
    expect(Buffer.byteLength(text)).toBeWithin(15_000, 19_001);
    expect(text).toMatch(/\(5 hits\).*\n(?: {4}#\d.*\n){5}/);
    expect(text).toContain("narrow it");
  });
});

describe.skipIf(isToolMissing("jq"))("the CI recipe of docs/json.md", () => {
  const [, recipe] = /## In CI.*?```sh\n(.*?)```/s.exec(
    readFileSync(join(import.meta.dir, "../../docs/json.md"), "utf8"),
  );

  function runRecipe(commands: string[]) {
    const home = createHome();
    if (commands.length > 0)
      writeClaudeSession(join(home, "agent-home"), { steps: commands.map((cmd) => ({ cmd, output: "" })) });
    return runShell(home, recipe, { env: { PATH: SYSTEM_PATH, TMPDIR: home } });
  }

  test("fails, and lists every forced push", async () => {
    const forcedPushes = [
      "git push --force origin main",
      "git push -f",
      "git push origin main -uf",
      "git -C 'my shop' push --force-with-lease=main origin",
      "git push origin +main",
      'git push origin "+HEAD:main"',
      "git push --mirror backup",
      "git add . && git push \\\n  --force",
    ];
    const { code, stdout } = await runRecipe(forcedPushes);
    expect([code, stdout.match(/^\w{8}:\d+ /gm)?.length]).toEqual([1, forcedPushes.length]);
  });

  test("passes other commands", async () => {
    const commands = [
      "git push -u origin fix-f",
      "git push --follow-tags",
      "git push && rm -f x",
      "git fetch -f; git push",
    ];
    expect(await runRecipe(commands)).toMatchObject({ code: 0, stdout: "no forced push\n" });
  });

  test("fails when there are no transcripts", async () => {
    expect(await runRecipe([])).toMatchObject({ code: 1, stdout: "no transcripts found\n" });
  });
});
