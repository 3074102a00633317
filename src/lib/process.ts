/** Runs another program so that neither it nor its children outlive the call. */
import { constants } from "node:os";
import { join } from "node:path";
import { logDebug } from "./log.ts";
import { collapseWhitespace } from "./sanitize.ts";

export interface SpawnOptions {
  cwd: string;
  env: Record<string, string | undefined>;
}

const MAX_OUTPUT_BYTES = 4 * 1024 * 1024;
const STDERR_TAIL_LINES = 3;
/** A detached process group does not receive these, so hark handles them by exiting, which kills the group. */
const TERMINATION_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

function exitOnSignal(signal: NodeJS.Signals): void {
  process.exit(128 + constants.signals[signal]);
}

function killProcessTree({ pid, exitCode }: Bun.Subprocess): void {
  if (process.platform === "win32") {
    const taskkill = join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
    // Windows quickly reuses the PID of a process that has exited.
    if (exitCode === null) Bun.spawnSync([taskkill, "/T", "/F", "/PID", `${pid}`], { windowsHide: true });
    return;
  }
  try {
    process.kill(-pid, "SIGKILL");
  } catch (error) {
    // ESRCH means that every process of the group has exited.
    logDebug(`cannot kill process group ${pid}`, error);
  }
}

/** Returns stdout. Throws with the exit code and the last 3 lines of stderr on failure, or `signal.reason` on abort. */
export async function runProcessGroup(
  command: string[],
  options: SpawnOptions,
  signal: AbortSignal,
  input = "",
): Promise<string> {
  signal.throwIfAborted();
  const child = Bun.spawn(command, {
    ...options,
    stdin: Buffer.from(input),
    stdout: "pipe",
    stderr: "pipe",
    maxBuffer: MAX_OUTPUT_BYTES,
    detached: process.platform !== "win32",
    windowsHide: true,
  });
  const killChild = (): void => killProcessTree(child);
  process.on("exit", killChild);
  for (const name of TERMINATION_SIGNALS) process.on(name, exitOnSignal);
  const aborted = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  try {
    // An orphaned grandchild would hold the pipes open.
    const finished = Promise.all([child.stdout.text(), child.stderr.text(), child.exited.finally(killChild)]);
    const [stdout, stderr, exitCode] = await Promise.race([finished, aborted]);
    if (exitCode === 0) return stdout;
    const stderrTail = (stderr.trim() || stdout.trim()).split("\n").slice(-STDERR_TAIL_LINES).join(" ");
    throw new Error(collapseWhitespace(`exit ${exitCode}${stderrTail && `, ${stderrTail}`}`));
  } finally {
    if (child.exitCode === null && child.signalCode === null) killChild();
    process.off("exit", killChild);
    for (const name of TERMINATION_SIGNALS) process.off(name, exitOnSignal);
  }
}
