import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";

/** The only argument of the process that `search/regex-pool.ts` starts. */
export const REGEX_SCANNER_ARGUMENT = "--regex-scanner";
/** The only argument of the processes that `tui/service-client.ts` starts. */
export const PICKER_SERVICE_ARGUMENT = "--picker-service";

/** The argument vector that runs this program: the compiled binary, or Bun with the entry script. */
export function getSelfArgv(): string[] {
  if (Bun.isStandaloneExecutable) return [process.execPath];
  // Bun would otherwise load the working directory's .env and bunfig.toml, which can run code.
  const nullDevice = process.platform === "win32" ? "NUL" : "/dev/null";
  return [process.execPath, "--no-env-file", `--config=${nullDevice}`, Bun.main];
}

/** A Homebrew upgrade replaces `Cellar/<name>/<version>`, and points `opt/<name>` at the new version. */
function toHomebrewOptPath(path: string): string {
  const optPath = path.replace(/^(.*)\/Cellar\/([^/]+)\/[^/]+\//, "$1/opt/$2/");
  return existsSync(optPath) ? optPath : path;
}

/** Like `getSelfArgv`, but valid after an upgrade. For scheduler jobs, skills and other programs' settings. */
export function getStableArgv(): string[] {
  return getSelfArgv().map(toHomebrewOptPath);
}

/** Whether an absolute path in `argv` no longer exists. */
export function hasMissingPath(argv: string[]): boolean {
  return argv.some((argument) => isAbsolute(argument) && !existsSync(argument));
}
