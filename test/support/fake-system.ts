/** A home in which automatic setup is enabled, with fakes of the programs that it runs. */
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { writeTestFile } from "./fixture.ts";
import { type RunOptions, runHark } from "./hark.ts";

/** Implements the systemctl and launchctl subcommands that hark uses. A file records whether the job is loaded. */
const SCHEDULER_SCRIPT = `case "$*" in
  *"enable --now"* | bootstrap*) echo on > "$HOME/bin/loaded" ;;
  *"disable --now"* | bootout*) : > "$HOME/bin/loaded" ;;
  *is-active* | print*/hark.daily) test -s "$HOME/bin/loaded" ;;
esac`;

const isMac = process.platform === "darwin";
export const SCHEDULER_NAME = isMac ? "launchctl" : "systemctl";
/** The file that holds the job's argv. */
export const JOB_FILE = isMac ? "Library/LaunchAgents/hark.daily.plist" : ".config/systemd/user/hark-daily.service";

export const getSkillPath = (directory: string) => `${directory}/skills/hark-session-recall/SKILL.md`;

export type FakeSystem = ReturnType<typeof createFakeSystem>;

/** All paths are relative to `home`. */
export function createFakeSystem(home: string, harnessDirectories: string[], { hasScheduler = true } = {}) {
  for (const directory of [...harnessDirectories, "bin"]) mkdirSync(join(home, directory), { recursive: true });
  const autoSetupEnv = {
    PATH: join(home, "bin"),
    HARK_NO_SKILLS: undefined,
    HARK_NO_RETENTION_FIX: undefined,
    HARK_NO_DAILY: undefined,
    HARK_ARCHIVE: undefined,
    // Prevents --setup from downloading a model.
    HF_HUB_OFFLINE: "1",
  };
  const resolvePath = (path: string) => join(home, path);
  const hasFile = (path: string) => existsSync(resolvePath(path));
  const readFile = (path: string) => readFileSync(resolvePath(path), "utf8");
  const writeFile = (path: string, content: string | Uint8Array) => writeTestFile(home, path, content);
  const installFakeProgram = (name: string, script = "") =>
    chmodSync(writeFile(`bin/${name}`, `#!/bin/sh\necho "${name} $*" >> "$HOME/bin/calls"\n${script}\n`), 0o755);
  if (hasScheduler) installFakeProgram(SCHEDULER_NAME, SCHEDULER_SCRIPT);
  return {
    home,
    autoSetupEnv,
    resolvePath,
    hasFile,
    readFile,
    writeFile,
    installFakeProgram,
    runHark: (args: string[], env: RunOptions["env"] = {}) => runHark(home, args, { env: { ...autoSetupEnv, ...env } }),
    listProgramCalls: () => (hasFile("bin/calls") ? readFile("bin/calls").trimEnd().split("\n") : []),
    isJobLoaded: () => hasFile("bin/loaded") && readFile("bin/loaded") !== "",
    /** Returns the mtime and content of every file outside hark's data directory, by path. */
    snapshotExternalFiles: () =>
      Object.fromEntries(
        readdirSync(home, { recursive: true, encoding: "utf8" })
          .filter((path) => !/^(\.hark|bin)\b/.test(path) && statSync(resolvePath(path)).isFile())
          .sort()
          .map((path) => [path, `${statSync(resolvePath(path)).mtimeMs} ${readFile(path)}`]),
      ),
  };
}
