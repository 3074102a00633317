/** Runs one command and measures its time and peak memory, including any detached process. */
import { readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Plan } from "./prepare.ts";

const POLL_MS = 5;
const TIMEOUT_MS = 3600_000;
const KB_PER_MB = 1e6 / 1024;

export interface Command {
  argv: string[];
  env: Record<string, string>;
  cwd: string;
  stdin?: string;
  /** How to treat a detached copy of the program: add its usage to the result, wait without counting it, or kill it. */
  detachedProcesses?: "count" | "wait" | "kill";
  /** An exit code that only means that nothing matched. */
  noMatchCode?: number;
}

export interface CommandResult {
  ms: number;
  peakMb?: number;
  output: string;
}

/** Returns undefined if the process exits during the access. */
function tryProcessAccess<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The measurer has a process namespace of its own, so these are all its descendants. */
export function listProcessIds(program: string): number[] {
  const executable = realpathSync(program);
  const pids = readdirSync("/proc").map(Number).filter(Boolean);
  return pids.filter((pid) => tryProcessAccess(() => readlinkSync(`/proc/${pid}/exe`)) === executable);
}

export function readPeakMb(pid: number): number {
  const status = tryProcessAccess(() => readFileSync(`/proc/${pid}/status`, "utf8"));
  return Number(status?.match(/VmHWM:\s*(\d+)/)?.[1] ?? 0) / KB_PER_MB;
}

/** Returns when the program no longer runs, with the elapsed time and the peak memory. */
export function waitForDescendants(program: string, shouldKill = false): { ms: number; peakMb: number } {
  const start = performance.now();
  const detachedUsage = { ms: 0, peakMb: 0 };
  for (let pids = listProcessIds(program); pids.length > 0; pids = listProcessIds(program)) {
    detachedUsage.peakMb = Math.max(detachedUsage.peakMb, ...pids.map(readPeakMb));
    if (shouldKill || detachedUsage.ms > TIMEOUT_MS)
      for (const pid of pids) tryProcessAccess(() => process.kill(pid, "SIGKILL"));
    Bun.sleepSync(POLL_MS);
    detachedUsage.ms = performance.now() - start;
  }
  return detachedUsage;
}

/**
 * A child's peak memory starts at its parent's, which would hide any program smaller than this one. So
 * `measureMemory` runs it under GNU time, at the cost of a millisecond.
 */
export function executeCommand(
  { programs, tempDirectory }: Plan,
  command: Command,
  measureMemory = false,
): CommandResult {
  const { argv, env, cwd, detachedProcesses } = command;
  const reportPath = join(tempDirectory, "peak-memory");
  const wrapper = measureMemory ? [programs.time, "--quiet", "--format=%M", `--output=${reportPath}`] : [];
  const stdin = command.stdin === undefined ? "ignore" : Buffer.from(command.stdin);
  const start = performance.now();
  const child = Bun.spawnSync([...wrapper, ...argv], { env, cwd, stdin, timeout: TIMEOUT_MS });
  const ms = performance.now() - start;
  const detachedUsage = detachedProcesses && waitForDescendants(argv[0] ?? "", detachedProcesses === "kill");
  const countedUsage = detachedUsage && detachedProcesses === "count" ? detachedUsage : { ms: 0, peakMb: 0 };
  const output = child.stdout.toString();
  if (!child.success && child.exitCode !== command.noMatchCode) {
    const reason = (child.stderr.toString().trim() || output.trim()).split("\n").at(-1);
    throw new Error(`exit ${child.exitCode ?? child.signalCode}: ${reason}`);
  }
  const peakMb = measureMemory
    ? Math.max(Number(readFileSync(reportPath, "utf8")) / KB_PER_MB, countedUsage.peakMb)
    : undefined;
  return { ms: ms + countedUsage.ms, peakMb, output };
}
