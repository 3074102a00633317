import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";
import { createFakeRelease, REPOSITORY, writeScript } from "../support/release.ts";
import { isToolMissing, runTool, SYSTEM_PATH } from "../support/tools.ts";

const createTempDirectory = createTempDirectoryFactory();
const SOURCE_SCRIPT = join(import.meta.dir, "..", "..", "bin", "scripts", "install.sh");
const OLD_BINARY = "an older hark";
let release: string;

/** Serves /FAULT/NAME from the release. Raw sockets allow a body shorter than its Content-Length. */
const server = createServer((socket) => {
  socket.once("data", (request) => {
    const [, fault, name = ""] = /^GET \/(\S+)\/(\S+) /.exec(String(request)) ?? [];
    const isArchive = name.endsWith(".tar.gz");
    if (isArchive && fault === "missing") return void socket.end("HTTP/1.0 404 Not Found\r\n\r\n");
    let body = readFileSync(join(release, isArchive && fault === "swapped" ? "hark-darwin-x64.tar.gz" : name));
    const length =
      fault === "truncated-no-length" ? "" : `Content-Length: ${fault === "unlisted" ? 0 : body.length}\r\n`;
    if (isArchive && fault?.startsWith("truncated")) body = body.subarray(0, body.length >> 1);
    if (fault === "unlisted") body = Buffer.alloc(0);
    socket.end(Buffer.concat([Buffer.from(`HTTP/1.0 200 OK\r\n${length}\r\n`), body]));
  });
});

const getDownloadUrl = (fault: string) => `http://127.0.0.1:${(server.address() as AddressInfo).port}/${fault}`;

/** Returns a directory of fake commands that report the given platform. */
function createPlatformTools({ system = "Linux", architecture = "x86_64", libc = "GNU libc", rosetta = 0 } = {}) {
  const directory = createTempDirectory();
  writeScript(directory, "uname", `[ "$1" = -s ] && echo ${system} || echo ${architecture}`);
  writeScript(directory, "ldd", `echo ${libc} >&2`);
  writeScript(directory, "sysctl", `echo ${rosetta}`);
  return directory;
}

function runInstaller(home: string, env = {}, tools = createPlatformTools(), script = join(release, "install.sh")) {
  return runTool(home, ["sh", script], {
    env: { PATH: `${tools}:${SYSTEM_PATH}`, HARK_DOWNLOAD_URL: getDownloadUrl("valid"), ...env },
  });
}

describe.skipIf(isToolMissing("sh", "curl", "tar"))("install.sh", () => {
  beforeAll(async () => {
    release = await createFakeRelease(createTempDirectory, (target) =>
      target === "linux-arm64-musl" ? "exit 127" : `echo hark for ${target}`,
    );
    await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  });
  afterAll(() => void server.close());

  test.each([
    ["linux-x64", {}],
    ["linux-arm64", { architecture: "aarch64" }],
    ["linux-x64-musl", { libc: "musl libc" }],
    ["darwin-arm64", { system: "Darwin", architecture: "arm64" }],
    ["darwin-x64", { system: "Darwin" }],
    ["darwin-arm64", { system: "Darwin", rosetta: 1 }],
  ])("selects %s on %j", async (target, platform) => {
    const home = createTempDirectory();
    const { code, stdout } = await runInstaller(home, {}, createPlatformTools(platform));
    expect(code).toBe(0);
    expect(stdout).toContain("not on your PATH");
    expect(readdirSync(join(home, ".local/bin"))).toEqual(["hark"]);
    expect((await runTool(home, [join(home, ".local/bin/hark")])).stdout).toBe(`hark for ${target}\n`);
  });

  test("replaces an older hark in a chosen directory", async () => {
    const home = createTempDirectory();
    const path = writeTestFile(home, "my tools/hark", OLD_BINARY);
    const directory = join(home, "my tools");
    const { stdout } = await runInstaller(home, {
      HARK_INSTALL_DIR: directory,
      PATH: `${createPlatformTools()}:${directory}:${SYSTEM_PATH}`,
    });
    expect(stdout).not.toContain("PATH");
    expect(readFileSync(path, "utf8")).toContain("linux-x64");
  });

  test.each([
    ["swapped", {}, "does not match its checksum"],
    ["truncated", {}, "could not download"],
    ["truncated-no-length", {}, "does not match its checksum"],
    ["missing", {}, "could not download"],
    ["unlisted", {}, "does not list hark-linux-x64.tar.gz"],
    ["valid", { architecture: "aarch64", libc: "musl" }, "does not start here"],
    ["valid", { architecture: "riscv64" }, "no build for riscv64"],
    ["valid", { system: "MINGW64_NT" }, "hark-windows-x64.zip"],
  ])("a %s download on %j keeps the old binary, and reports: %s", async (fault, platform, message) => {
    const home = createTempDirectory();
    const path = writeTestFile(home, ".local/bin/hark", OLD_BINARY);
    const { code, stderr } = await runInstaller(
      home,
      { HARK_DOWNLOAD_URL: getDownloadUrl(fault) },
      createPlatformTools(platform),
    );
    expect(code).toBe(1);
    expect(stderr).toContain(message);
    expect(readFileSync(path, "utf8")).toBe(OLD_BINARY);
    expect(readdirSync(join(home, ".local/bin"))).toEqual(["hark"]);
  });

  test.skipIf(isToolMissing("wget", "shasum"))("falls back to wget and shasum", async () => {
    const [home, tools] = [createTempDirectory(), createPlatformTools()];
    for (const tool of "wget shasum tar gzip awk grep mkdir mktemp mv rm".split(" ")) {
      symlinkSync(Bun.which(tool) as string, join(tools, tool));
    }
    expect((await runInstaller(home, { PATH: tools }, tools)).stdout).toContain("Installed hark for linux-x64");
  });

  test.each([
    [undefined, "latest/download"],
    ["1.2.3", "download/v1.2.3"],
    ["v1.2.3", "download/v1.2.3"],
  ])("downloads from the release's repository for version %p", async (version, path) => {
    const tools = createPlatformTools();
    writeScript(tools, "curl", "exit 22");
    const { stderr } = await runInstaller(
      createTempDirectory(),
      { HARK_DOWNLOAD_URL: undefined, HARK_VERSION: version },
      tools,
    );
    expect(stderr).toContain(`https://github.com/${REPOSITORY}/releases/${path}/checksums.txt`);
  });

  test("the copy in the source tree has no default URL", async () => {
    const { code, stderr } = await runInstaller(
      createTempDirectory(),
      { HARK_DOWNLOAD_URL: undefined },
      createPlatformTools(),
      SOURCE_SCRIPT,
    );
    expect(code).toBe(1);
    expect(stderr).toContain("names no repository");
  });

  test("a truncated script does nothing", async () => {
    const home = createTempDirectory();
    const script = readFileSync(join(release, "install.sh"), "utf8");
    await runInstaller(
      home,
      {},
      createPlatformTools(),
      writeTestFile(home, "truncated.sh", script.slice(0, script.indexOf("  mv -f"))),
    );
    expect(existsSync(join(home, ".local"))).toBe(false);
  });
});
