import { expect, test } from "bun:test";
import { join } from "node:path";
import { withLock } from "../../src/lib/lock.ts";
import { writeClaudeSession } from "../support/claude.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory, runHark } from "../support/hark.ts";
import { connectMcpClient, parseOpenHint } from "../support/mcp.ts";

const createHome = createTempDirectoryFactory();
const KEY = `sk-ant-${"a1B2".repeat(10)}`;

test("read-only tools lead from a question to the old work", async () => {
  const home = createHome();
  const { ref } = writeClaudeSession(home, {
    steps: [{ user: "websockets or polling?" }, { assistant: "Sockets: the phone's battery suffers otherwise." }],
  });
  await using server = await connectMcpClient(home);
  const { tools } = await server.client.listTools();
  expect(tools.map(({ name }) => name)).toEqual([
    "search",
    "open",
    "sessions",
    "recap",
    "blame",
    "digest",
    "stats",
    "export",
  ]);
  expect(tools.map(({ annotations }) => annotations?.readOnlyHint)).toEqual(tools.map(() => true));

  expect(await server.getText("digest", {})).toContain(`claude, ref ${ref})`);
  expect(await server.getText("stats", { not_project: "blog" })).toContain("1 session, 1 prompt");
  expect(await server.getText("sessions", { role: "user" })).toContain("#1 user: websockets or polling?");

  const searchText = await server.getText("search", { query: "polling" });
  const cliText = (await runHark(home, ["polling"])).stdout;
  expect(searchText.split("\n→")[0]).toBe(cliText.split("\n→")[0] as string);
  expect(await server.getText("open", parseOpenHint(searchText, "read around a hit: "))).toContain("battery suffers");
  expect(await server.getText("sessions")).toContain(`ref ${ref}`);
  expect(await server.getText("recap", { ref })).toContain("What was asked\n#1 user: websockets or polling?");
});

test("the command line's filters apply, and blank ones are ignored", async () => {
  const home = createHome();
  const shop = writeClaudeSession(home, {
    cwd: "/p/shop",
    steps: [{ user: "tidy up" }, { cmd: "make", output: "linker woe" }],
  });
  const blog = writeClaudeSession(home, {
    cwd: "/p/blog",
    branch: "old",
    time: Date.UTC(2020, 0),
    steps: [{ user: "tidy up" }],
  });
  await using server = await connectMcpClient(home);
  const searchRefs = async (args: object) =>
    (await server.getText("search", { query: "tidy", ...args })).match(/(?<=ref )\w{8}/g);
  expect(await searchRefs({ project: "shop" })).toEqual([shop.ref]);
  expect(await searchRefs({ branch: "old" })).toEqual([blog.ref]);
  expect(await searchRefs({ until: "2021-01-01" })).toEqual([blog.ref]);
  expect(await searchRefs({ days: 2 })).toEqual([shop.ref]);
  expect(await searchRefs({ in: blog.ref })).toEqual([blog.ref]);
  expect(await searchRefs({ harness: "codex" })).toBeNull();
  expect(await searchRefs({ query: "linker", strict: true })).toBeNull();
  expect(await searchRefs({ query: "linker", role: "tool" })).toEqual([shop.ref]);
  expect(await searchRefs({ since: "", in: "", role: "", harness: "", newest: true })).toEqual([shop.ref, blog.ref]);
});

test("invalid arguments are tool errors, and the server keeps running", async () => {
  const home = createHome();
  const { ref } = writeClaudeSession(home, { steps: [{ user: "still here" }] });
  await using server = await connectMcpClient(home);
  const invalidCalls: [string, Record<string, unknown>, string][] = [
    ["search", {}, "query"],
    ["search", { query: 7 }, "query"],
    ["search", { query: "x", projekt: "shop" }, "unknown argument `projekt`; use `project`"],
    ["search", { q: "x" }, "use `query`"],
    ["search", { query: "x", max_results: 5 }, "use `limit`"],
    ["search", { query: "x", includeSelf: true }, "use `include_self`"],
    ["search", { query: "x", session_id: ref }, "use `in`"],
    ["sessions", { provider: "claude" }, "use `harness`"],
    ["recap", { session_id: ref }, "use `ref`"],
    ["open", { ref, zebra: 1 }, "unknown argument `zebra`. The arguments are: ref, full"],
    ["search", { query: "x", limit: 0 }, "limit"],
    ["search", { query: "x", since: "soonish" }, "`since` cannot read"],
    ["search", { query: "x", harness: "emacs" }, "unknown harness"],
    ["search", { query: "x", this_session: true }, "calling session is not known"],
    ["search", { query: "x ".repeat(40_000) }, "64 KB"],
    ["open", { ref: "nothing" }, "the sessions tool"],
    ["open", { ref: `${ref}:99` }, "out of range"],
    ["recap", { ref: "" }, "no session"],
  ];
  for (const [tool, args, expectedMessage] of invalidCalls) {
    expect(await server.callTool(tool, args)).toEqual({
      isError: true,
      text: expect.stringContaining(expectedMessage),
    });
  }
  expect(await server.getText("search", { query: "still" })).toContain(ref);
});

test("no tool or argument reveals a secret", async () => {
  const home = createHome();
  const { ref } = writeClaudeSession(home, {
    steps: [{ user: `deploy with ${KEY}` }, { cmd: `push ${KEY}`, output: KEY }],
  });
  await using server = await connectMcpClient(home);
  const results = [
    await server.getText("search", { query: "deploy", context: true }),
    await server.getText("open", { ref, full: true }),
    await server.getText("open", { ref: `${ref}:1-1`, skip: 14 }),
    await server.getText("sessions"),
    await server.getText("recap", { ref }),
  ];
  for (const text of results) expect(text).not.toContain("a1B2");
  expect(results[1]).toContain("deploy with [masked]");
  expect((await server.callTool("search", { query: "deploy", reveal: true })).isError).toBe(true);
});

test("excludes the calling session, named by a variable or by Codex in each call", async () => {
  const home = createHome();
  const callerSession = writeClaudeSession(home, { steps: [{ user: "rotate certificates" }] });
  const thread = crypto.randomUUID();
  const content = [{ type: "input_text", text: "rotate certificates again" }];
  const rollout = toJsonl(
    { type: "session_meta", payload: { id: thread, cwd: "/p" } },
    { type: "response_item", payload: { type: "message", role: "user", content } },
  );
  writeTestFile(home, `.codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-${thread}.jsonl`, rollout);
  await using server = await connectMcpClient(home, { env: { CLAUDE_CODE_SESSION_ID: callerSession.id } });
  const searchHarnesses = async (args: object, meta?: Record<string, unknown>) =>
    (await server.getText("search", { query: "rotate", ...args }, meta)).match(/(?<=\d {2})(?:claude|codex)/g)?.sort();
  expect(await searchHarnesses({}, { "x-codex-turn-metadata": { thread_id: thread } })).toBeUndefined();
  expect(await searchHarnesses({})).toEqual(["codex"]);
  expect(await searchHarnesses({ include_self: true })).toEqual(["claude", "codex"]);
  expect(await searchHarnesses({ this_session: true })).toEqual(["claude"]);
});

test("concurrent calls each see the latest write", async () => {
  const home = createHome();
  const { append } = writeClaudeSession(home, { steps: [{ user: "begin" }] });
  await using server = await connectMcpClient(home);
  const calls = Array.from({ length: 12 }, (_, index) => {
    append({ user: `marker${index}x` });
    return server.getText("search", { query: `marker${index}x`, strict: true });
  });
  for (const text of await Promise.all(calls)) expect(text).toStartWith("hark: 1 hit in 1 session");
});

test("answers while another process is indexing, and says how much is covered", async () => {
  const home = createHome();
  writeClaudeSession(home, { steps: [{ user: "glacier" }] });
  await runHark(home, ["--wait"]);
  const newSession = writeClaudeSession(home, { steps: [{ user: "glacier melt" }] });
  await using server = await connectMcpClient(home);
  const holdLock = (name: string, callback: () => Promise<void>) => withLock(join(home, ".hark", name), {}, callback);
  const expectIncompleteAnswers = async () => {
    expect(await server.getText("search", { query: "glacier" })).toMatch(
      /^hark: 1 hit.*\nnote: .*about \d+%.*ask again/,
    );
    expect((await server.callTool("recap", { ref: newSession.ref })).text).toMatch(
      /no session.*\nnote: another hark is indexing/,
    );
  };
  await holdLock("background.lock", () => holdLock("index.sqlite.lock", expectIncompleteAnswers));
  expect(await server.getText("search", { query: "glacier" })).toStartWith("hark: 2 hits");
});

test("exits 0 at the end of its input", async () => {
  expect(await runHark(createHome(), ["--mcp"], { stdin: "not json\n" })).toMatchObject({ code: 0, stdout: "" });
});
