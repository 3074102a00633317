/** Finds and synchronously runs external programs, such as a scheduler or a harness's CLI. */
import { logDebug } from "./log.ts";
import { collapseWhitespace } from "./sanitize.ts";

/** The home directory and environment variables that a program runs with. */
interface ProgramContext {
  directory: string;
  env: Record<string, string | undefined>;
}

/** A scheduler may be probed during a search. */
const PROBE_TIMEOUT_MS = 3_000;
/** A harness's CLI can be slow to start. */
const COMMAND_TIMEOUT_MS = 30_000;
const MAX_OUTPUT_CHARS = 200;

export function findProgram({ env }: Pick<ProgramContext, "env">, name = ""): string | null {
  return Bun.which(name, { PATH: env.PATH ?? "" });
}

/** Throws, with the start of the program's output, unless it exits 0 within `timeoutMs`. */
export function runProgram(context: ProgramContext, [name, ...args]: string[], timeoutMs = COMMAND_TIMEOUT_MS): void {
  const programPath = findProgram(context, name);
  if (!programPath) throw new Error(`${name} is not on the PATH`);
  const { success, exitedDueToTimeout, exitCode, stdout, stderr } = Bun.spawnSync([programPath, ...args], {
    // In the home directory, a harness loads no project's settings.
    cwd: context.directory,
    env: context.env,
    timeout: timeoutMs,
    killSignal: "SIGKILL",
    windowsHide: true,
  });
  if (success) return;
  if (exitedDueToTimeout) throw new Error(`${name} timed out after ${timeoutMs / 1000} s`);
  const output = collapseWhitespace(`${stderr} ${stdout}`).slice(0, MAX_OUTPUT_CHARS);
  throw new Error(`${name} failed (${output || `exit code ${exitCode}`})`);
}

export function tryRunCommand(context: ProgramContext, argv: string[]): boolean {
  try {
    runProgram(context, argv, PROBE_TIMEOUT_MS);
    return true;
  } catch (error) {
    logDebug(`the probe "${argv.join(" ")}" failed`, error);
    return false;
  }
}
