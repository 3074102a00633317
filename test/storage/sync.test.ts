/** `--sync` against a real sshd, with one scratch home for each machine. */
import { afterEach, describe, expect, test } from "bun:test";
import { appendFileSync, cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { writeClaudeSession, writeClaudeSubagent } from "../support/claude.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import {
  BINARY,
  countHits,
  createTempDirectoryFactory,
  listSessions,
  readTurns,
  runHark,
  runHarkJson,
  runInPty,
  waitForBackgroundExit,
} from "../support/hark.ts";
import { isSshMissing, startSshServer } from "../support/ssh-server.ts";
import {
  createRandomText,
  DEFAULT_ARCHIVE_OPTIONS,
  listFiles,
  listFilesContaining,
  writeGeminiSession,
} from "../support/storage.ts";

const createHome = createTempDirectoryFactory();
const cleanups: (() => Promise<void>)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0)) await cleanup();
});

async function createMachines({ hasHark = true } = {}) {
  const server = await startSshServer(createHome());
  if (hasHark) server.installHark(BINARY);
  const home = createHome();
  const options = { env: { PATH: server.clientPath, HARK_ARCHIVE: undefined } };
  cleanups.push(server.stop, () => waitForBackgroundExit(home));
  const runSync = async (...args: string[]) => {
    const { stdout, code } = await runHark(home, ["--json", "--sync", ...args], options);
    await waitForBackgroundExit(home);
    return { ...JSON.parse(stdout), code };
  };
  const runRemotely = async (...args: string[]) => {
    await runHarkJson(server.home, args, DEFAULT_ARCHIVE_OPTIONS);
    await waitForBackgroundExit(server.home);
  };
  return { home, remoteHome: server.home, traffic: server.traffic, options, runSync, runRemotely };
}

const writePrompt = (home: string, user: string, cwd?: string) => writeClaudeSession(home, { cwd, steps: [{ user }] });
const readConfig = (home: string) => Bun.TOML.parse(readFileSync(join(home, ".hark/config.toml"), "utf8"));

describe.skipIf(isSshMissing)("--sync", () => {
  test("a first pull indexes the host's sessions under its name, and adds it to config.toml", async () => {
    const { home, remoteHome, options, runSync } = await createMachines();
    const local = writePrompt(home, "migration on the laptop");
    const remote = writePrompt(remoteHome, "migration on the server");

    const report = await runSync("devbox");
    expect(report).toMatchObject({ code: 0, complete: true, machines: [{ machine: "devbox", files: 1, sessions: 1 }] });
    expect(readConfig(home)).toEqual({ machines: ["devbox"] });
    expect(await listSessions(home, ["migration", "--machine", "devbox"])).toMatchObject([
      { ref: remote.ref, machine: "devbox", path: `devbox:${remote.path}`, on_disk: false },
    ]);
    expect(await listSessions(home, ["migration", "--machine", "local"])).toMatchObject([
      { ref: local.ref, machine: null },
    ]);
    expect((await runHark(home, ["migration", "--machine", "devbx"])).stderr).toContain(
      "the machines are local, devbox",
    );
    expect((await runHark(home, ["server"])).stdout).toContain("on devbox");
    expect((await runHark(home, ["--where"], options)).stdout).toContain("devbox: 1 session, synced");
    expect(await runHarkJson(home, ["--verify"])).toMatchObject({ ok: true });
  });

  test("an incremental pull transfers only the new bytes, and a pull with nothing new opens two connections", async () => {
    const { home, remoteHome, traffic, runSync } = await createMachines();
    const session = writeClaudeSession(remoteHome, {
      steps: [{ cmd: "cat blob", output: createRandomText(2_000_000) }],
    });
    for (let index = 0; index < 100; index++) writePrompt(remoteHome, `task ${index}`);
    const measureSync = async () => {
      Object.assign(traffic, { connectionCount: 0, receivedBytes: 0 });
      return { ...(await runSync("devbox")).machines[0], ...traffic };
    };
    expect((await measureSync()).receivedBytes).toBeGreaterThan(1_500_000);

    session.append({ user: "appended afterwards" });
    const incremental = await measureSync();
    expect(incremental).toMatchObject({ files: 1, connectionCount: 3 });
    expect(incremental.receivedBytes).toBeLessThan(40_000);
    expect((await readTurns(home, session.ref)).map(({ role }) => role)).toEqual(["cmd", "tool", "user"]);

    const unchanged = await measureSync();
    expect(unchanged).toMatchObject({ files: 0, connectionCount: 2 });
    expect(unchanged.receivedBytes).toBeLessThan(25_000);
  });

  test("a connection that is closed midway keeps the complete files, and the next sync pulls the rest", async () => {
    const { home, remoteHome, traffic, runSync } = await createMachines();
    for (let index = 0; index < 6; index++) {
      writeClaudeSession(remoteHome, {
        steps: [{ user: `transfer ${index}` }, { cmd: "cat", output: createRandomText(1_500_000) }],
      });
    }
    // ssh may discard its 2 MB window when the connection closes, so one whole file must precede that.
    traffic.maxConnectionBytes = 3_800_000;
    const interrupted = await runSync("devbox");
    const [{ error, sessions }] = interrupted.machines;
    expect({ code: interrupted.code, error }).toEqual({ code: 3, error: expect.stringContaining("rsync failed") });
    expect(sessions).toBeWithin(1, 6);
    expect(await runHarkJson(home, ["--verify"])).toMatchObject({ ok: true });

    traffic.maxConnectionBytes = Infinity;
    expect(await runSync()).toMatchObject({ code: 0, machines: [{ files: 6 - sessions, sessions: 6 }] });
    expect(await countHits(home, ["transfer"])).toBe(6);
  });

  test("a host that is down fails alone", async () => {
    const { home, remoteHome, runSync } = await createMachines();
    writePrompt(remoteHome, "reachable");
    expect((await runSync("down")).code).toBe(3);
    expect(existsSync(join(home, ".hark/config.toml"))).toBe(false);

    writeTestFile(home, ".hark/config.toml", 'machines = ["down", "devbox"]');
    expect(await runSync()).toMatchObject({
      code: 3,
      machines: [{ error: expect.stringContaining("Connection refused") }, { error: null, sessions: 1 }],
    });
    expect((await runHark(home, ["--where"])).stdout).toMatch(/down: 0 sessions, never synced\n.*Connection refused/);
  });

  test("the daily job pulls every host and never prompts, and a plain --maintain pulls none", async () => {
    const { home, remoteHome, traffic, options } = await createMachines();
    writePrompt(remoteHome, "nightly");
    writeTestFile(home, ".hark/config.toml", 'machines = ["down", "unknown-key", "devbox"]');
    await runHarkJson(home, ["--maintain"], options);
    expect(traffic.connectionCount).toBe(0);

    // On a terminal, ssh would ask whether to trust the unknown host key.
    const { output, code } = await runInPty(home, ["--maintain"], { env: { ...options.env, HARK_SCHEDULED: "1" } });
    expect(code).toBe(0);
    expect(output).toContain("Host key verification failed");
    expect(existsSync(join(home, ".hark/pending/pulled"))).toBe(false);
    expect(await countHits(home, ["nightly"])).toBe(1);
  });

  test("a host without hark is reported, and not added", async () => {
    const { home, runSync } = await createMachines({ hasHark: false });
    expect(await runSync("devbox")).toMatchObject({
      code: 3,
      machines: [{ error: expect.stringContaining("hark is not installed there") }],
    });
    expect(existsSync(join(home, ".hark/config.toml"))).toBe(false);
  });

  test("a host with a newer archive format or an invalid config.toml changes nothing here", async () => {
    const { home, remoteHome, runSync, runRemotely } = await createMachines();
    writePrompt(remoteHome, "earlier");
    await runSync("devbox");
    writePrompt(remoteHome, "later");
    await runRemotely("--maintain");

    writeTestFile(remoteHome, ".hark/config.toml", 'exlude = ["/work"]');
    expect((await runSync()).machines[0].error).toContain('unknown key "exlude"');
    rmSync(join(remoteHome, ".hark/config.toml"));
    writeTestFile(remoteHome, ".hark/archive/format.json", '{"format":2}');
    expect((await runSync()).machines[0].error).toMatch(/format 2.*upgrade hark here/);
    expect([await countHits(home, ["earlier"]), await countHits(home, ["later"])]).toEqual([1, 0]);
  });

  test("a session on both machines is shown once, as local, and outlasts a forget on the remote", async () => {
    const { home, remoteHome, runSync, runRemotely } = await createMachines();
    const session = writePrompt(remoteHome, "shared prompt");
    const localPath = join(home, relative(remoteHome, session.path));
    cpSync(session.path, localPath);
    session.append({ user: "continued on the server" });
    await runSync("devbox");
    expect(await listSessions(home, ["shared"])).toMatchObject([
      { machine: null, path: localPath, on_disk: true, hit_count: 1, turn_count: 2 },
    ]);

    await runRemotely("--forget", session.ref, "--yes");
    expect((await runSync()).notes).toEqual([expect.stringContaining(`hark --forget ${session.ref}`)]);
    expect(await countHits(home, ["shared"])).toBe(1);
    expect(listFiles(join(home, ".hark/machines/devbox/archive/claude"))).toEqual([]);
    expect((await runSync()).notes).toEqual([]);
  });

  test("what the remote forgets or excludes is removed here, until it is undone there", async () => {
    const { home, remoteHome, runSync, runRemotely } = await createMachines();
    const forgotten = writePrompt(remoteHome, "forgottenword");
    writeClaudeSubagent(remoteHome, forgotten.id, { steps: [{ assistant: "forgottenword in a subagent" }] });
    writePrompt(remoteHome, "excludedword", "/clients/acme");
    const retained = writePrompt(remoteHome, "retainedword");
    const { uuid: leafUuid } = JSON.parse(readFileSync(forgotten.path, "utf8"));
    appendFileSync(retained.path, toJsonl({ type: "summary", summary: "About forgottenword", leafUuid }));
    expect((await runSync("devbox")).machines[0].sessions).toBe(4);

    await runRemotely("--forget", forgotten.ref, "--yes");
    await runRemotely("--exclude", "/clients", "--yes");
    expect((await runSync()).machines).toMatchObject([{ error: null, removed: 3, sessions: 1 }]);
    expect([...listFilesContaining(home, "forgottenword"), ...listFilesContaining(home, "excludedword")]).toEqual([]);
    expect(await countHits(home, ["retainedword"])).toBe(1);

    await runRemotely("--unforget", forgotten.ref);
    await runSync();
    expect(await countHits(home, ["forgottenword"])).toBe(2);
  });

  test("after a local --forget or --exclude no pulled file holds the text, also after the next sync", async () => {
    const { home, remoteHome, traffic, runSync } = await createMachines();
    const forgotten = writePrompt(remoteHome, "forgottenword");
    writePrompt(remoteHome, "excludedword", join(remoteHome, "clients/acme"));
    const retained = writePrompt(remoteHome, "retainedword");
    const { uuid: leafUuid } = JSON.parse(readFileSync(forgotten.path, "utf8"));
    const titleLine = toJsonl({ type: "summary", summary: "About forgottenword", leafUuid });
    appendFileSync(retained.path, titleLine);
    await runSync("devbox");
    const listLeaks = () => ["forgottenword", "excludedword"].flatMap((word) => listFilesContaining(home, word));

    expect((await runHark(home, ["--forget", forgotten.ref, "--yes"])).stdout).toContain("devbox keeps its own copy");
    expect(await runHarkJson(home, ["--exclude", "~/clients", "--yes"])).toMatchObject({ removed: 1 });
    await waitForBackgroundExit(home);
    expect(listLeaks()).toEqual([]);

    const excludedSteps = [{ user: `excludedword ${createRandomText(400_000)}` }];
    writeClaudeSession(remoteHome, { cwd: join(remoteHome, "clients/other"), steps: excludedSteps });
    retained.append({ user: "retainedword again" });
    appendFileSync(writePrompt(remoteHome, "retainedword in a new file").path, titleLine);
    traffic.receivedBytes = 0;
    expect((await runSync()).machines).toMatchObject([{ error: null, sessions: 2 }]);
    expect(traffic.receivedBytes).toBeLessThan(100_000);
    expect(listLeaks()).toEqual([]);
    expect(await countHits(home, ["retainedword"])).toBe(3);
    expect((await runSync()).machines).toMatchObject([{ error: null, files: 0 }]);

    await runHarkJson(home, ["--unexclude", "~/clients"]);
    await runHarkJson(home, ["--unforget", forgotten.ref]);
    expect((await runSync()).machines).toMatchObject([{ sessions: 5 }]);
  });

  test("a wiped remote deletes nothing, even if it reuses a path, and the mirror rebuilds a lost index", async () => {
    const { home, remoteHome, runSync } = await createMachines();
    writePrompt(remoteHome, "before the wipe");
    writeGeminiSession(remoteHome, ["first gemini prompt before the wipe"]);
    await runSync("devbox");
    for (const name of [".hark", ".claude", ".gemini"]) rmSync(join(remoteHome, name), { recursive: true });
    expect(await runSync()).toMatchObject({ code: 0, machines: [{ removed: 0, sessions: 2 }] });

    writeGeminiSession(remoteHome, ["another prompt after the wipe"]);
    expect((await runSync()).machines[0].files).toBe(1);
    expect((await runSync()).machines[0].files).toBe(0);
    for (const path of listFiles(join(home, ".hark")).filter((file) => file.includes("index.sqlite"))) rmSync(path);
    expect(await countHits(home, ["wipe", "--machine", "devbox"])).toBe(3);
  });

  test("--resume runs the harness on the host through ssh -t, after restoring its transcript there", async () => {
    const { home, remoteHome, options, runSync } = await createMachines();
    const session = writePrompt(remoteHome, "resume me", remoteHome);
    await runSync("devbox");
    rmSync(session.path);
    // The login shell's PATH has only this fake harness and hark.
    writeTestFile(remoteHome, ".profile", 'export PATH="$HOME/.local/bin"\n');
    writeFileSync(join(remoteHome, ".local/bin/claude"), '#!/bin/sh\necho "claude $* in $PWD"\n', { mode: 0o755 });

    const { command } = await runHarkJson(home, ["--resume", session.ref]);
    expect(command).toBe(`ssh -t devbox '$SHELL -lic "hark --resume ${session.id}"'`);
    const { output } = await runInPty(home, ["--resume", session.ref], options);
    expect(output).toContain(`claude --resume ${session.id} in ${remoteHome}`);
    expect(existsSync(session.path)).toBe(true);
    await waitForBackgroundExit(remoteHome);
  });

  test("a host name that ssh or a shell would interpret is rejected before any connection", async () => {
    const { home, traffic, options } = await createMachines();
    for (const host of ["-v", "me@-v", "dev box", "dev;box", "$(dev)", "dev:22", "../dev", "local"]) {
      const { code, stderr } = await runHark(home, [`--sync=${host}`], options);
      expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("the host name") });
    }
    writeTestFile(home, ".hark/config.toml", 'machines = [\n  "devbox",\n  "-v",\n]');
    expect((await runHark(home, ["--sync"], options)).stderr).toContain('line 3: machines entry "-v" must be HOST');
    expect(traffic.connectionCount).toBe(0);
  });
});
