/** Runs programs other than hark: shells, linters, installers. */
import { buildTestEnv, type RunOptions } from "./hark.ts";

/** The system directories, which hold the standard utilities and no agent CLI. */
export const SYSTEM_PATH = "/usr/bin:/bin";

/** For `skipIf`. These tests run Unix tools, so on Windows every tool counts as missing. */
export const isToolMissing = (...tools: string[]) =>
  process.platform === "win32" || tools.some((tool) => !Bun.which(tool));

export async function runTool(home: string, [tool = "", ...args]: string[], { env, cwd = home }: RunOptions = {}) {
  const child = Bun.spawn([Bun.which(tool) ?? tool, ...args], {
    env: buildTestEnv(home, { PATH: SYSTEM_PATH, ...env }),
    cwd,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  return { stdout, stderr, code };
}
