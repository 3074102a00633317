import { beforeAll, describe, expect, test } from "bun:test";
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { getArchiveName, TARGETS } from "../../bin/scripts/release/targets.ts";
import { dependencies, version } from "../../package.json";
import lock from "../../package-lock.json";
import { BINARY, createTempDirectoryFactory } from "../support/hark.ts";
import { createFakeRelease, REPOSITORY } from "../support/release.ts";
import { isToolMissing, runTool } from "../support/tools.ts";

const createTempDirectory = createTempDirectoryFactory();
const ROOT = join(import.meta.dir, "..", "..");

describe.skipIf(isToolMissing("tar"))("a release", () => {
  let release: string;
  beforeAll(async () => {
    release = await createFakeRelease(createTempDirectory, (target) => `exec '${BINARY}' "$@" # ${target}`);
  });

  test.skipIf(isToolMissing("shasum"))("has a checksum for every archive", async () => {
    const { stdout } = await runTool(release, ["shasum", "-a", "256", "-c", "checksums.txt"]);
    expect(stdout.trim().split("\n")).toEqual(TARGETS.map((target) => `${getArchiveName(target)}: OK`));
  });

  test("is completed from archives that were built elsewhere, once all exist", async () => {
    const outputDirectory = createTempDirectory();
    const argv = [
      process.execPath,
      join(ROOT, "bin", "scripts", "release", "main.ts"),
      REPOSITORY,
      "--prebuilt",
      "--out",
      outputDirectory,
    ];
    expect(await runTool(outputDirectory, argv)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("hark-linux-x64"),
    });
    for (const name of TARGETS.map(getArchiveName)) copyFileSync(join(release, name), join(outputDirectory, name));
    expect((await runTool(outputDirectory, argv)).code).toBe(0);
    for (const name of readdirSync(release))
      expect(readFileSync(join(outputDirectory, name))).toEqual(readFileSync(join(release, name)));
  });

  test("packs the binary and the licence", async () => {
    expect((await runTool(release, ["tar", "-tzf", "hark-linux-x64.tar.gz"])).stdout).toBe("hark\nLICENSE\n");
  });

  test.skipIf(isToolMissing("unzip"))("packs a zip for Windows", async () => {
    expect((await runTool(release, ["unzip", "-Z1", "hark-windows-x64.zip"])).stdout).toBe("hark.exe\nLICENSE\n");
  });

  describe.skipIf(isToolMissing("ruby"))("the formula", () => {
    const runBrew = (home: string, ...args: string[]) =>
      runTool(home, [
        "ruby",
        "-w",
        join(import.meta.dir, "..", "support", "homebrew.rb"),
        join(release, "hark.rb"),
        ...args,
      ]);

    test.each([
      ["macos", "arm", "hark-darwin-arm64.tar.gz"],
      ["macos", "intel", "hark-darwin-x64.tar.gz"],
      ["linux", "arm", "hark-linux-arm64.tar.gz"],
      ["linux", "intel", "hark-linux-x64.tar.gz"],
    ])("on %s %s downloads %s", async (system, architecture, name) => {
      const checksum = Bun.SHA256.hash(readFileSync(join(release, name)), "hex");
      const stdout = `https://github.com/${REPOSITORY}/releases/download/v${version}/${name} ${checksum}\n`;
      expect(await runBrew(createTempDirectory(), system, architecture)).toEqual({ stdout, stderr: "", code: 0 });
    });

    test("installs, with completions, and passes its own test", async () => {
      const home = createTempDirectory();
      const { stdout, stderr, code } = await runBrew(home, "linux", "intel", release);
      expect({ stderr, code }).toEqual({ stderr: "", code: 0 });
      expect(stdout).toContain("matched ref ");
      expect(readFileSync(join(home, "prefix", "zsh"), "utf8")).toStartWith("#compdef hark");
    });
  });
});

test.each([
  [[], "OWNER/REPOSITORY"],
  [["https://example.com/a/b"], "OWNER/REPOSITORY"],
  [[REPOSITORY, "--only", "amiga"], "there are linux-x64"],
])("the release command refuses %j before it writes anything", async (args, message) => {
  const home = createTempDirectory();
  const { code, stderr } = await runTool(home, [
    process.execPath,
    join(ROOT, "bin", "scripts", "release", "main.ts"),
    ...args,
  ]);
  expect(code).toBe(1);
  expect(stderr).toContain(message);
  expect(readdirSync(home)).not.toContain("dist");
});

test("the lock file pins every target's runtime, and names no registry", () => {
  const packages: Record<string, { version: string; resolved?: string }> = lock.packages;
  for (const { runtime } of TARGETS) expect(packages[`node_modules/${runtime}`]?.version).toBe(dependencies.bun);
  expect(Object.values(packages).filter(({ resolved }) => resolved)).toEqual([]);
});

test.skipIf(isToolMissing("actionlint"))("the workflows pass actionlint", async () => {
  const workflows = [...new Bun.Glob("*.yml").scanSync({ cwd: join(ROOT, ".github", "workflows"), absolute: true })];
  expect(workflows).not.toBeEmpty();
  expect(await runTool(createTempDirectory(), ["actionlint", ...workflows], { cwd: ROOT })).toMatchObject({
    stdout: "",
    code: 0,
  });
});

test.skipIf(isToolMissing("shellcheck"))("the shell scripts pass shellcheck", async () => {
  const argv = ["shellcheck", "bin/scripts/install.sh", ".ci/run"];
  expect(await runTool(createTempDirectory(), argv, { cwd: ROOT })).toMatchObject({ stdout: "", code: 0 });
});
