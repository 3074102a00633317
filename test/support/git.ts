/** Drives the real git in a temporary directory. */
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeTestFile } from "./fixture.ts";

const GIT_PATH = Bun.which("git") ?? "git";

/** `env` holds a PATH with git alone, for the hark process. */
export function createRepository(home: string, name = "repository") {
  const cwd = join(home, name);
  const env = { PATH: join(home, `${name}-bin`), GIT_CONFIG_NOSYSTEM: "1" };
  for (const directory of [cwd, env.PATH]) mkdirSync(directory, { recursive: true });
  symlinkSync(GIT_PATH, join(env.PATH, "git"));

  const runGit = (args: string[], time = Date.now()) => {
    const date = new Date(time).toISOString();
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    const gitEnv = { ...env, HOME: home, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    const { success, stdout, stderr } = Bun.spawnSync([GIT_PATH, ...identity, ...args], { cwd, env: gitEnv });
    if (!success) throw new Error(`git ${args.join(" ")} failed: ${stderr}`);
    return stdout.toString().trim();
  };
  const commitFiles = (message: string, files: Record<string, string>, time?: number) => {
    for (const [path, text] of Object.entries(files)) writeTestFile(cwd, path, text);
    runGit(["add", "--all"]);
    const output = runGit(["commit", "--allow-empty", "-m", message], time);
    return { output, sha: runGit(["rev-parse", "HEAD"]) };
  };
  runGit(["init", "--initial-branch=main"]);
  return { cwd, env, runGit, commitFiles };
}
