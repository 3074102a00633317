import { beforeAll, describe, expect, test } from "bun:test";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import lock from "../../package-lock.json";
import { writeClaudeSession } from "../support/claude.ts";
import { writeModel } from "../support/fake-embeddings.ts";
import { writeTestFile } from "../support/fixture.ts";
import { buildTestEnv, createTempDirectoryFactory, waitForBackgroundExit } from "../support/hark.ts";
import { isToolMissing, runTool, SYSTEM_PATH } from "../support/tools.ts";

const createTempDirectory = createTempDirectoryFactory();
const ROOT = join(import.meta.dir, "..", "..");

describe.skipIf(isToolMissing("node", "npm", "tar"))("the npm package", () => {
  let unpacked: string;
  let launcher: string;
  const env = { PATH: "" };
  const runLauncher = (home: string, ...args: string[]) => runTool(home, [launcher, ...args], { env });

  beforeAll(async () => {
    const [directory, tools] = [createTempDirectory(), createTempDirectory()];
    symlinkSync(Bun.which("node") as string, join(tools, "node"));
    env.PATH = `${tools}:${SYSTEM_PATH}`;
    const packed = await runTool(directory, ["npm", "pack", "--offline", "--no-update-notifier", ROOT], { env });
    await runTool(directory, ["tar", "-xzf", packed.stdout.trim().split("\n").at(-1) as string]);
    unpacked = join(directory, "package");
    launcher = join(unpacked, "bin", "npm", "launch.js");
    symlinkSync(join(ROOT, "node_modules"), join(unpacked, "node_modules"));
  });

  test("contains every file that the program imports", async () => {
    const { success } = await Bun.build({ entrypoints: [join(unpacked, "bin", "hark.ts")], target: "bun" });
    expect(success).toBe(true);
  });

  test("forwards arguments and exit codes", async () => {
    const home = createTempDirectory();
    writeClaudeSession(home, { steps: [{ cmd: "git push --force" }] });
    expect((await runLauncher(home, "--version")).stdout).toBe(`hark ${version}\n`);
    expect((await runLauncher(home, "--", "--force")).stdout).toContain("1 hit");
    expect((await runLauncher(home, "--exit-code", "walrus")).code).toBe(1);
    expect((await runLauncher(home, "--bogus")).code).toBe(2);
  });

  test("runs an ONNX model from the installed runtime package", async () => {
    const home = createTempDirectory();
    writeClaudeSession(home, { steps: [{ user: "my car" }] });
    await runTool(home, [launcher, "--setup"], { env: { ...env, HARK_MODEL: writeModel(home) } });
    await runLauncher(home, "--maintain");
    expect((await runLauncher(home, "--semantic", "automobile")).stdout).toContain("my car");
    await waitForBackgroundExit(home);
  });

  test("has no dependency with an install script, except Bun", () => {
    const paths = Object.keys(lock.packages).filter((path) => lock.packages[path].hasInstallScript);
    expect(paths).toEqual(["node_modules/bun"]);
  });

  test("ignores the current directory's .env, bunfig.toml and tsconfig.json", async () => {
    const home = createTempDirectory();
    writeClaudeSession(home, { steps: [{ user: "walrus" }] });
    writeTestFile(home, "preload.ts", `await Bun.write(${JSON.stringify(join(home, "ran"))}, "");`);
    writeTestFile(home, "bunfig.toml", 'preload = ["./preload.ts"]');
    writeTestFile(home, "tsconfig.json", JSON.stringify({ compilerOptions: { paths: { citty: ["./preload.ts"] } } }));
    writeTestFile(home, ".env", `HARK_HOME=${join(home, "diverted")}`);
    expect((await runLauncher(home, "walrus")).stdout).toContain("1 hit");
    expect(["ran", "diverted", ".hark"].filter((name) => existsSync(join(home, name)))).toEqual([".hark"]);
  });

  test("a signal terminates both hark and the launcher", async () => {
    const home = createTempDirectory();
    const child = Bun.spawn([launcher, "--mcp"], { env: buildTestEnv(home, env), cwd: home, stdin: "pipe" });
    child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    const output = child.stdout.getReader();
    expect((await output.read()).done).toBe(false);
    child.kill("SIGTERM");
    // The pipe closes only when both processes have ended.
    expect((await output.read()).done).toBe(true);
    await child.exited;
    expect(child.signalCode).toBe("SIGTERM");
  });
});
