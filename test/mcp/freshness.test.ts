/** Each test changes something between two calls to one server, whose caches the first call has filled. */
import { describe, expect, test } from "bun:test";
import {
  appendFileSync,
  chmodSync,
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statfsSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import gooseFixture from "../adapters/fixtures/goose.ts";
import { buildClaudeRecords, writeClaudeSession, writeClaudeSubagent } from "../support/claude.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import { unpackFormatSample } from "../support/format-samples.ts";
import {
  BINARY,
  createTempDirectoryFactory,
  type RunOptions,
  runHark,
  runHarkJson,
  waitUntil,
} from "../support/hark.ts";
import { connectMcpClient } from "../support/mcp.ts";
import { buildCodexMessage, writeCodexSession } from "../support/rollouts.ts";
import { getIndexPath, listFilesContaining } from "../support/storage.ts";

const createHome = createTempDirectoryFactory();
const EXT4_TYPE = 0xef53;
const canWatch = process.platform === "linux" && ["/", tmpdir()].every((path) => statfsSync(path).type === EXT4_TYPE);
const UNSHARE = [Bun.which("unshare") ?? "unshare", "--map-root-user", "--mount"];
const canUnshare = canWatch && Bun.which("unshare") !== null && Bun.spawnSync([...UNSHARE, "true"]).success;

const writeSession = (home: string, word: string, cwd?: string) =>
  writeClaudeSession(home, { cwd, steps: [{ user: word }] });

/** Indexes one session with the word "walrus", and starts a server that has cached all it can. */
async function startServer(home = createHome(), options: RunOptions = {}) {
  const session = writeSession(home, "walrus");
  await runHarkJson(home, ["walrus"]);
  const server = await connectMcpClient(home, options);
  const hasHit = async (query: string) => /\bref \w{8}/.test(await server.getText("search", { query, strict: true }));
  expect(await hasHit("walrus")).toBe(true);
  return { ...server, home, session, hasHit };
}

/** Starts the server in its own user and mount namespaces, after `setupCommand`. */
function startServerInNamespace(home: string, setupCommand: string) {
  const script = `#!/bin/sh\nexec ${UNSHARE.join(" ")} /bin/sh -c '${setupCommand} && exec "${BINARY}" --mcp'\n`;
  const binary = writeTestFile(home, "start-server", script);
  chmodSync(binary, 0o755);
  return startServer(home, { binary });
}

/** Returns the `/proc/PID/fdinfo` paths of the descriptors whose targets match `targetPattern`. */
function listDescriptors(pid: number, targetPattern: RegExp) {
  return readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return targetPattern.test(readlinkSync(`/proc/${pid}/fd/${fd}`)) ? `/proc/${pid}/fdinfo/${fd}` : [];
    } catch {
      // The descriptor was closed after the listing.
      return [];
    }
  });
}

function listWatchedInodes(pid: number) {
  const text = listDescriptors(pid, /inotify/)
    .map((path) => readFileSync(path, "utf8"))
    .join("");
  return Array.from(text.matchAll(/^inotify wd:\w+ ino:(\w+)/gm), ([, inode = ""]) => Number.parseInt(inode, 16));
}

const hasIndexOpen = (pid: number) => listDescriptors(pid, /index\.sqlite/).length > 0;

describe("transcripts", () => {
  test.if(canWatch)("an idle server watches its transcripts, and keeps an unchanged index open", async () => {
    await using server = await startServer();
    expect(listWatchedInodes(server.pid)).toContain(statSync(server.session.path).ino);
    expect(hasIndexOpen(server.pid)).toBe(true);
  });

  test("each append is found by the next call", async () => {
    await using server = await startServer();
    for (let index = 100; index < 150; index++) {
      server.session.append({ user: `narwhal${index}` });
      expect(await server.hasHit(`narwhal${index}`)).toBe(true);
    }
  });

  test.each<[string, (home: string, parentId: string) => unknown]>([
    ["session", (home) => writeSession(home, "narwhal")],
    ["project directory", (home) => writeSession(home, "narwhal", "/work/other")],
    [
      "subagent directory",
      (home, parentId) => writeClaudeSubagent(home, parentId, { steps: [{ user: "Look" }, { assistant: "narwhal" }] }),
    ],
    ["harness", (home) => writeCodexSession(home, buildCodexMessage("user", "narwhal"))],
  ])("a new %s is found", async (_, writeSource) => {
    await using server = await startServer();
    writeSource(server.home, server.session.id);
    expect(await server.hasHit("narwhal")).toBe(true);
  });

  test.each([0, 1, 2, 3])("a path is followed after its component %i levels up is replaced", async (levelCount) => {
    await using server = await startServer();
    const { home, session } = server;
    renameSync(join(session.path, "../".repeat(levelCount), "."), join(home, "moved"));
    writeClaudeSession(home, { id: session.id, steps: [{ user: "narwhal" }] });
    expect(await server.hasHit("narwhal")).toBe(true);
    session.append({ user: "dugong" });
    expect(await server.hasHit("dugong")).toBe(true);
  });

  test("a write through a hard link that was created after the watch is found", async () => {
    await using server = await startServer();
    const linkPath = join(createHome(), "link.jsonl");
    linkSync(server.session.path, linkPath);
    for (const word of ["narwhal", "dugong"]) {
      appendFileSync(linkPath, toJsonl(...buildClaudeRecords({ id: server.session.id, steps: [{ user: word }] })));
      expect(await server.hasHit(word)).toBe(true);
    }
  });

  test.each([0, 1, 2])("a symbolic link %i levels up is followed when its target changes", async (levelCount) => {
    const otherHome = createHome();
    const session = writeSession(otherHome, "narwhal", "/work/linked");
    const targetPath = join(session.path, "../".repeat(levelCount), ".");
    const home = createHome();
    const linkPath = targetPath.replace(otherHome, home);
    mkdirSync(dirname(linkPath), { recursive: true });
    symlinkSync(targetPath, linkPath);
    await using server = await startServer(home);
    session.append({ user: "dugong" });
    expect(await server.hasHit("dugong")).toBe(true);
    renameSync(join(otherHome, ".claude"), join(otherHome, "moved"));
    writeClaudeSession(otherHome, { id: session.id, cwd: "/work/linked", steps: [{ user: "manatee" }] });
    expect(await server.hasHit("manatee")).toBe(true);
  });

  test("a write to a harness's database is found", async () => {
    const home = createHome();
    gooseFixture.write(home);
    await using server = await startServer(home);
    gooseFixture.appendPrompt(home, "narwhal");
    expect(await server.hasHit("narwhal")).toBe(true);
  });

  test.if(canWatch)("an append whose event is lost to a queue overflow is found", async () => {
    await using server = await startServer();
    const maxEventCount = Number(readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));
    const [firstPath, secondPath] = [writeTestFile(server.home, "first", ""), join(server.home, "second")];
    for (let eventCount = 0; eventCount <= maxEventCount; eventCount += 4) {
      renameSync(firstPath, secondPath);
      renameSync(secondPath, firstPath);
    }
    server.session.append({ user: "narwhal" });
    expect(await server.hasHit("narwhal")).toBe(true);
  });

  test.if(canUnshare).each([
    ["max_inotify_instances", 0],
    ["max_inotify_watches", 0],
    ["max_inotify_watches", 8],
  ])("changes are found with %s = %i", async (limitName, limit) => {
    await using server = await startServerInNamespace(createHome(), `echo ${limit} > /proc/sys/user/${limitName}`);
    expect(listWatchedInodes(server.pid)).not.toContain(statSync(server.session.path).ino);
    server.session.append({ user: "narwhal" });
    expect(await server.hasHit("narwhal")).toBe(true);
    writeSession(server.home, "dugong");
    expect(await server.hasHit("dugong")).toBe(true);
  });

  test.if(canUnshare)("a new mount is found, and an unlisted file system type is not watched", async () => {
    await using server = await startServerInNamespace(createHome(), "true");
    const mountCommand = ["mount", "-t", "ramfs", "ramfs", dirname(server.session.path)];
    const nsenterCommand = ["nsenter", "--target", `${server.pid}`, "--user", "--mount", "--preserve-credentials"];
    expect(Bun.spawnSync([...nsenterCommand, ...mountCommand]).exitCode).toBe(0);
    const session = writeSession(`/proc/${server.pid}/root${server.home}`, "narwhal");
    expect(await server.hasHit("narwhal")).toBe(true);
    expect(listWatchedInodes(server.pid)).not.toContain(statSync(session.path).ino);
    session.append({ user: "dugong" });
    expect(await server.hasHit("dugong")).toBe(true);
  });

  test.if(canWatch)("watches and descriptors do not accumulate", async () => {
    await using server = await startServer();
    const countResources = async () => {
      // The second call reopens the index that the first one wrote.
      for (const word of ["walrus", "walrus"]) await server.hasHit(word);
      return [listWatchedInodes(server.pid).length, listDescriptors(server.pid, /inotify|index\.sqlite/).length];
    };
    const replaceSessions = async (cwd: string) => {
      const { path } = writeSession(server.home, "narwhal", cwd);
      await server.hasHit("narwhal");
      rmSync(cwd === "/work/app" ? path : dirname(path), { recursive: true });
    };
    await replaceSessions("/work/app");
    const expectedCounts = await countResources();
    for (let index = 0; index < 20; index++) await replaceSessions(index < 10 ? `/work/other${index}` : "/work/app");
    expect(await countResources()).toEqual(expectedCounts);
  });
});

describe("hark's own files", () => {
  test("an annotation is seen", async () => {
    await using server = await startServer();
    await runHarkJson(server.home, ["--rename", server.session.ref, "Tusks"]);
    expect(await server.getText("search", { query: "walrus" })).toContain("Tusks");
  });

  test("a changed config.toml is seen", async () => {
    await using server = await startServer();
    const otherHome = createHome();
    writeSession(otherHome, "narwhal", "/work/other");
    writeTestFile(server.home, ".hark/config.toml", `roots = ['${otherHome}']`);
    expect(await server.hasHit("narwhal")).toBe(true);
    writeTestFile(server.home, ".hark/config.toml", "exclude = ['/work/app']");
    expect(await server.hasHit("walrus")).toBe(false);
    writeTestFile(server.home, ".hark/config.toml", "exclud = []");
    expect(await server.callTool("search", { query: "walrus" })).toMatchObject({ isError: true });
  });

  test("an idle server does not block --forget, and then holds no file of the index", async () => {
    await using server = await startServer();
    rmSync(server.session.path);
    expect(await runHark(server.home, ["--forget", server.session.ref, "--yes"])).toMatchObject({ code: 0 });
    if (canWatch) await waitUntil(() => !hasIndexOpen(server.pid), "the server closes the index");
    expect(listFilesContaining(server.home, "walrus")).toEqual([]);
    expect(await server.hasHit("walrus")).toBe(false);
  });

  test("an idle server leaves no WAL after another process's write", async () => {
    await using server = await startServer();
    server.session.append({ user: "narwhal" });
    await runHarkJson(server.home, ["narwhal"]);
    await waitUntil(() => !existsSync(`${getIndexPath(server.home)}-wal`), "the WAL is removed");
    expect(await server.hasHit("narwhal")).toBe(true);
  });

  test.each([
    ["renamed over", renameSync],
    ["copied over", copyFileSync],
  ])("another index that is %s the open one is used, and brought up to date", async (_, replaceFile) => {
    const otherHome = createHome();
    writeSession(otherHome, "narwhal");
    await runHarkJson(otherHome, ["narwhal"]);
    await using server = await startServer();
    replaceFile(getIndexPath(otherHome), getIndexPath(server.home));
    expect([await server.hasHit("narwhal"), await server.hasHit("walrus")]).toEqual([true, true]);
    expect(await runHarkJson(server.home, ["--verify"])).toMatchObject({ ok: true });
  });

  test("an index in an earlier format is migrated", async () => {
    const otherHome = createHome();
    await unpackFormatSample(otherHome, 1);
    await using server = await startServer();
    copyFileSync(getIndexPath(otherHome), getIndexPath(server.home));
    expect([await server.hasHit("damper"), await server.hasHit("walrus")]).toEqual([true, true]);
  });

  describe.each<[string, (indexPath: string) => void]>([
    ["deleted index", (indexPath) => rmSync(indexPath)],
    ["deleted data directory", (indexPath) => rmSync(dirname(indexPath), { recursive: true })],
    ["corrupt index", (indexPath) => writeFileSync(indexPath, "not a database".repeat(20), { flag: "r+" })],
  ])("a %s", (_, damageIndex) => {
    test.each(["the server", "another process"])("is rebuilt by %s", async (rebuilder) => {
      await using server = await startServer();
      damageIndex(getIndexPath(server.home));
      server.session.append({ user: "narwhal" });
      if (rebuilder !== "the server") await runHarkJson(server.home, ["narwhal"]);
      expect([await server.hasHit("narwhal"), await server.hasHit("walrus")]).toEqual([true, true]);
    });

    test.if(canWatch)("is rebuilt while the server is suspended with its connection open", async () => {
      await using server = await startServer();
      process.kill(server.pid, "SIGSTOP");
      try {
        damageIndex(getIndexPath(server.home));
        server.session.append({ user: "narwhal" });
        await runHarkJson(server.home, ["narwhal"]);
      } finally {
        process.kill(server.pid, "SIGCONT");
      }
      expect([await server.hasHit("narwhal"), await server.hasHit("walrus")]).toEqual([true, true]);
      expect(await runHarkJson(server.home, ["--verify"])).toMatchObject({ ok: true });
    });
  });
});
