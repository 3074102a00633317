import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { getOllamaUrl } from "../../src/lib/ollama-client.ts";
import { writeClaudeSession } from "../support/claude.ts";
import { installFakeClis } from "../support/fake-cli.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import {
  createTempDirectoryFactory,
  listSessions,
  runHark,
  runHarkJson,
  spawnHark,
  waitUntil,
} from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();
const API_KEY = `sk-proj-${"k7Q2".repeat(10)}`;
const HANGING_SCRIPT = 'sleep 600 & echo "$$ $!" > "$HOME/pids.new"; mv "$HOME/pids.new" "$HOME/pids"; wait';

function createFixture(scripts: Record<string, string>, models: object[] = []) {
  const home = createTempDirectory();
  const first = writeClaudeSession(home, {
    steps: [
      { user: `Why does the cache miss? See @~/.ssh/config, key ${API_KEY}` },
      { assistant: "The clock was skewed." },
    ],
  });
  const second = writeClaudeSession(home, { steps: [{ user: "Warm the cache at start" }] });
  const prompts: { model: string; prompt: string }[] = [];
  const ollama = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    routes: {
      "/api/tags": Response.json({ models }),
      "/api/generate": async (request) => {
        prompts.push((await request.json()) as (typeof prompts)[number]);
        return Response.json({ response: "A local summary.", done: true });
      },
    },
  });
  const { PATH, listCalls } = installFakeClis(home, scripts);
  const env = { PATH, OLLAMA_HOST: `127.0.0.1:${ollama.port}` };
  return { home, env, listCalls, prompts, first, second, [Symbol.dispose]: () => void ollama.stop(true) };
}

/** Waits until the hanging script and its child have exited or are zombies. Returns their count. */
async function waitForScriptExit(home: string) {
  const pids = readFileSync(join(home, "pids"), "utf8").trim().split(" ");
  const getProcessStates = () => Bun.spawnSync(["ps", "-o", "stat=", "-p", pids.join()]).stdout.toString();
  await waitUntil(() => !/^\s*[^Z\s]/m.test(getProcessStates()), "the script has exited");
  return pids.length;
}

const getFlagValue = (argv: string[], flag: string) => argv[argv.indexOf(flag) + 1];

describe.skipIf(process.platform === "win32")("summaries", () => {
  test("claude gets masked hits, with no tools, no resume and no saved session", async () => {
    using fixture = createFixture({ claude: `printf 'Clock skew. \\033[31m${API_KEY}'`, gemini: "echo unused" });
    const env = { ...fixture.env, CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "caller" };
    const { stdout, code } = await runHark(fixture.home, ["cache", "--solo", "--reveal"], { env });
    expect(code).toBe(0);
    expect(stdout).toContain("summarised by claude:\n  Clock skew. [masked]\n");
    const calls = fixture.listCalls();
    expect(calls).toHaveLength(1);
    const { argv, input, env: childEnv } = calls[0] as (typeof calls)[number];
    expect(argv.slice(1, -1)).toEqual([
      "-p",
      "--safe-mode",
      "--tools",
      "",
      "--strict-mcp-config",
      "--no-session-persistence",
    ]);
    expect(input).toContain(`${fixture.first.ref}:2 assistant: The clock was skewed.`);
    expect(input).toContain("Warm the cache");
    expect(input).not.toMatch(/k7Q2|@/);
    expect(childEnv).not.toContain("CLAUDE");
  });

  test("an older claude is retried without --safe-mode", async () => {
    using fixture = createFixture({
      claude: `[ "$2" = --safe-mode ] && echo "error: unknown option '$2'" >&2 && exit 1; echo Done.`,
    });
    expect(await runHarkJson(fixture.home, ["cache", "--solo"], fixture)).toMatchObject({
      engine: "claude",
      summary: "Done.",
    });
    expect(fixture.listCalls()[1]?.argv).toContainValues([
      "--tools",
      "--no-session-persistence",
      '{"disableAllHooks":true}',
    ]);
  });

  test("gemini is next, with every tool denied, and its session is deleted and never indexed", async () => {
    const gemini = `while [ "$1" != --session-id ]; do shift; done; chats="$HOME/.gemini/tmp/hark-summariser/chats"
      mkdir -p "$chats"; cd "$chats"; touch "session-1-\${2%%-*}.jsonl" session-1-parallel.jsonl; echo Skew.`;
    using fixture = createFixture({ claude: "echo 'Please log in' >&2; exit 1", gemini });
    const result = await runHarkJson(fixture.home, ["cache", "--solo"], fixture);
    expect(result).toMatchObject({
      engine: "gemini",
      summary: "Skew.",
      notes: ["claude failed: exit 1, Please log in"],
    });
    const [, geminiArgv = []] = fixture.listCalls().map(({ argv }) => argv);
    expect(readFileSync(getFlagValue(geminiArgv, "--policy") as string, "utf8")).toContain('decision = "deny"');
    expect(getFlagValue(geminiArgv, "--allowed-mcp-server-names")).toBe("none");
    expect(readdirSync(join(fixture.home, ".gemini/tmp/hark-summariser/chats"))).toEqual(["session-1-parallel.jsonl"]);

    for (const directoryName of [fixture.listCalls()[1]?.cwd.split("/").at(-1), "shop"]) {
      const chat = toJsonl(
        { sessionId: directoryName, projectHash: "0" },
        { id: "1", type: "user", content: "leftover" },
      );
      writeTestFile(fixture.home, `.gemini/tmp/${directoryName}/chats/session-2026-01-01T00-00-abcd1234.jsonl`, chat);
    }
    expect(await listSessions(fixture.home, ["leftover"])).toMatchObject([{ id: "shop" }]);
  });

  test("codex runs read-only, with a tool-free model catalog and each MCP server disabled", async () => {
    using fixture = createFixture({
      codex: `case $1 in
        features) echo 'hooks stable true';;
        debug) echo '{"models":[{"slug":"large","apply_patch_tool_type":"freeform","tool_mode":"code_mode_only"}]}';;
        mcp) echo '[{"name":"hark"}]';;
        *) echo Skew.;;
      esac`,
    });
    expect(await runHarkJson(fixture.home, ["cache", "--solo"], fixture)).toMatchObject({
      engine: "codex",
      summary: "Skew.",
    });
    const argv = fixture.listCalls().at(-1)?.argv ?? [];
    expect(argv).toContainValues([
      "exec",
      "--ephemeral",
      "read-only",
      "approval_policy=never",
      "features.shell_tool=false",
    ]);
    expect(argv).toContainValues(["features.hooks=false", "mcp_servers.hark.enabled=false"]);
    expect(argv).not.toContain("features.apps=false");
    const catalogOverride = argv.find((argument) => argument.startsWith("model_catalog_json="));
    const { model_catalog_json: catalogPath } = Bun.TOML.parse(catalogOverride);
    expect((await Bun.file(catalogPath).json()).models).toMatchObject([
      { slug: "large", apply_patch_tool_type: null, tool_mode: null, experimental_supported_tools: [] },
    ]);
  });

  test("--summary sends one request for each session, and shows the hits of one that fails", async () => {
    using fixture = createFixture({
      claude: 'grep -q third "$call.in" && exit 1; grep -o "Session [0-9a-f]*" "$call.in"',
    });
    const third = writeClaudeSession(fixture.home, { time: 1e12, steps: [{ user: "a third cache" }] });
    const result = await runHarkJson(fixture.home, ["cache", "--summary", "--newest"], fixture);
    expect(result.sessions).toHaveLength(3);
    for (const { ref, summary } of result.sessions) expect(summary).toBe(ref === third.ref ? null : `Session ${ref}`);
    const { stdout } = await runHark(fixture.home, ["cache", "--summary", "--newest"], fixture);
    expect(stdout).toContain(`\n    Session ${fixture.first.ref}\n`);
    expect(stdout).toMatch(/no summary for 1 of the sessions.*a third «cache»/s);
  });

  test("--ollama uses a local completion model, bypasses HTTP_PROXY and starts no CLI", async () => {
    using fixture = createFixture({ claude: "echo unused" }, [
      { name: "big:cloud" },
      { name: "relay:latest", remote_host: "https://example.invalid" },
      { name: "nomic-embed-text:latest" },
      { name: "small:3b" },
    ]);
    using proxy = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("", { status: 502 }) });
    const env = { ...fixture.env, HTTP_PROXY: proxy.url.href };
    const result = await runHarkJson(fixture.home, ["cache", "--ollama"], { env });
    expect(result).toMatchObject({ engine: "ollama (small:3b)", summary: "A local summary." });
    expect(fixture.prompts).toMatchObject([{ model: "small:3b", prompt: expect.stringContaining("key [masked]") }]);
    expect(fixture.listCalls()).toEqual([]);
  });

  test("a required backend has no fallback: the reason and the hits are printed", async () => {
    using fixture = createFixture({ claude: "echo unused" }, [{ name: "big:120b-cloud" }]);
    for (const [flag, reason] of [
      ["--ollama", "no local model"],
      ["--llmgemini", "not on the PATH: gemini"],
    ] as const) {
      const { stdout, code } = await runHark(fixture.home, ["cache", "--solo", flag], fixture);
      expect(code).toBe(0);
      expect(stdout).toContain(reason);
      expect(stdout).toContain("Warm the «cache»");
    }
    expect([...fixture.listCalls(), ...fixture.prompts]).toEqual([]);
  });

  test("a backend that hangs is killed with its children", async () => {
    using fixture = createFixture({ claude: HANGING_SCRIPT });
    const { stdout } = await runHark(fixture.home, ["cache", "--solo"], {
      env: { ...fixture.env, HARK_SUMMARY_TIMEOUT: "1.5" },
    });
    expect(stdout).toMatch(/claude failed: timed out.*Warm the «cache»/s);
    expect(await waitForScriptExit(fixture.home)).toBe(2);
  });

  test("SIGINT to hark kills the backend", async () => {
    using fixture = createFixture({ claude: HANGING_SCRIPT });
    const child = spawnHark(fixture.home, ["cache", "--solo"], fixture);
    await waitUntil(() => existsSync(join(fixture.home, "pids")), "the script has started");
    child.kill("SIGINT");
    expect(await child.exited).toBe(130);
    expect(await waitForScriptExit(fixture.home)).toBe(2);
  });

  test("no backend is started without hits or after a usage error", async () => {
    using fixture = createFixture({ claude: "echo unused" });
    expect(await runHarkJson(fixture.home, ["zzyzx9", "--solo"], fixture)).toMatchObject({
      engine: null,
      summary: null,
    });
    for (const args of [["--solo"], ["cache", "--solo", "--summary"], ["cache", "--ollama", "--llmgemini"]]) {
      expect((await runHark(fixture.home, args, fixture)).code).toBe(2);
    }
    const env = { ...fixture.env, HARK_SUMMARY_TIMEOUT: "soon" };
    expect((await runHark(fixture.home, ["cache", "--solo"], { env })).code).toBe(2);
    expect(fixture.listCalls()).toEqual([]);
  });
});

test.each([
  ["", "http://127.0.0.1:11434"],
  [' "box" ', "http://box:11434"],
  ["box:1234", "http://box:1234"],
  ["box:99999", "http://box:11434"],
  ["::1", "http://[::1]:11434"],
  ["[::1]:1234", "http://[::1]:1234"],
  [":1234", "http://127.0.0.1:1234"],
  ["0.0.0.0", "http://127.0.0.1:11434"],
  ["http://box", "http://box:80"],
  ["https://box/ollama/", "https://box:443/ollama"],
])("OLLAMA_HOST=%s resolves to %s", (OLLAMA_HOST, url) => {
  expect(getOllamaUrl({ OLLAMA_HOST })).toBe(url);
});
