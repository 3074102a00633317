import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import { installFakeClis } from "../support/fake-cli.ts";
import { createTempDirectoryFactory, runHark, runHarkJson, runInPty, runShell } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();

function createFixture(script = "") {
  const home = createHome();
  const directory = join(home, "a b; $(touch oops)");
  mkdirSync(directory);
  const session = writeClaudeSession(home, { cwd: directory, steps: [{ user: "carry on" }] });
  const { PATH, listCalls } = installFakeClis(home, { claude: script.replace("TRANSCRIPT", session.path) });
  return { home, directory, ...session, env: { PATH }, listCalls };
}

describe.skipIf(process.platform === "win32")("--resume", () => {
  test("on a terminal it runs the harness in the session's directory, and passes its exit code on", async () => {
    const { home, directory, id, ref, env, listCalls } = createFixture("exit 7");
    expect((await runInPty(home, ["--resume", ref], { env })).code).toBe(7);
    expect(listCalls()).toMatchObject([{ argv: ["claude", "--resume", id], cwd: directory }]);
  });

  test("in a pipe it only prints a command, which a shell can run", async () => {
    const { home, directory, id, ref, env, listCalls } = createFixture();
    const { stdout } = await runHark(home, ["--resume", ref], { env });
    expect((await runHarkJson(home, ["--resume", ref])).command).toBe(stdout.trim());
    expect(listCalls()).toEqual([]);
    await runShell(home, stdout, { env });
    expect(listCalls()).toMatchObject([{ argv: ["claude", "--resume", id], cwd: directory }]);
  });

  test("--with starts another harness with a prompt to read the recap, also without the transcript", async () => {
    const { home, directory, path, ref } = createFixture();
    const { PATH, listCalls } = installFakeClis(home, { gemini: "exit 7" });
    const args = ["--resume", ref, "--with", "Gemini"];
    const { command, prompt } = await runHarkJson(home, args, { env: { PATH } });
    rmSync(path);
    expect((await runInPty(home, args, { env: { PATH } })).code).toBe(7);
    await runShell(home, command, { env: { PATH } });
    const expectedCall = { argv: ["gemini", "-i", prompt], cwd: directory };
    expect(listCalls()).toMatchObject([expectedCall, expectedCall]);
    const recapCommand = /`(.*)`/.exec(prompt)?.[1] as string;
    expect((await runShell(home, recapCommand)).stdout).toContain("#1 user: carry on");
  });

  test("--with prints the prompt for a harness that takes none, and rejects an unknown or missing one", async () => {
    const { home, ref } = createFixture();
    const runWith = (harness: string) => runInPty(home, ["--resume", ref, "--with", harness]);
    expect(await runWith("aider")).toEqual({
      code: 0,
      output: expect.stringMatching(`paste.*\\s+Continue.*--recap ${ref}`),
    });
    expect(await runWith("codex")).toEqual({ code: 3, output: expect.stringContaining("codex 'Continue") });
    expect(await runWith("emacs")).toEqual({ code: 2, output: expect.stringContaining("unknown harness") });
  });

  test("warns when the directory was deleted", async () => {
    const { home, directory, ref, env, listCalls } = createFixture("echo started");
    rmSync(directory, { recursive: true });
    expect((await runHark(home, ["--resume", ref], { env })).stderr).toContain("does not exist");
    expect((await runInPty(home, ["--resume", ref], { env })).output).toMatch(/does not exist.*started/s);
    expect(listCalls()).toMatchObject([{ cwd: home }]);
  });

  test("restores a deleted transcript first, but in a pipe only prints the command", async () => {
    const { home, path, ref, env } = createFixture("grep -o 'carry on' 'TRANSCRIPT'");
    await runHark(home, ["--maintain"], { env: { HARK_ARCHIVE: "claude" } });
    rmSync(path);
    expect((await runHark(home, ["--resume", ref], { env })).stdout).toStartWith(`hark --restore ${ref} && cd `);
    expect(existsSync(path)).toBe(false);
    expect((await runInPty(home, ["--resume", ref], { env })).output).toMatch(/restored.*carry on/s);
  });

  test("exits 3 with an alternative when the harness or the transcript is missing", async () => {
    const { home, path, id, ref, env, listCalls } = createFixture();
    const noHarness = await runInPty(home, ["--resume", ref]);
    expect(noHarness).toEqual({ code: 3, output: expect.stringContaining(`claude --resume ${id}`) });
    rmSync(path);
    const noTranscript = await runInPty(home, ["--resume", ref], { env });
    expect(noTranscript).toEqual({ code: 3, output: expect.stringContaining(`hark --recap ${ref}`) });
    expect(listCalls()).toEqual([]);
  });
});
