/** The files and commands with which an operating system's scheduler runs the daily job. */
import { existsSync, readFileSync, rmSync } from "node:fs";
import type { Home } from "../../core/environment.ts";
import { replaceFile } from "../../lib/fs.ts";
import { runProgram, tryRunCommand } from "../../lib/programs.ts";
import type { JobDefinition } from "../state.ts";

export interface Scheduler {
  /** For messages, such as "a systemd user timer". */
  label: string;
  /** The files that define the job. Messages show the first. */
  paths: [string, ...string[]];
  /** Returns the content of each of `paths`. */
  renderFiles(job: JobDefinition): (string | Uint8Array)[];
  /** Set if the scheduler requires the files to be readable by other users. */
  fileMode?: number;
  /** Exits 0 if the scheduler is running. */
  probeArgv: string[];
  /** Exits 0 if the job is scheduled. */
  statusArgv: string[];
  /** Run in order after the files are written. */
  startCommands: string[][];
  stopArgv: string[];
  /** Set if a loaded job must be stopped before it can be started again. */
  requiresStopBeforeStart?: boolean;
}

export const JOB_DESCRIPTION = "Index and archive AI coding sessions (hark)";

export function escapeXml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\r", "&#13;");
}

export function hasJobFiles({ paths }: Scheduler): boolean {
  return paths.every((path) => existsSync(path));
}

export function areJobFilesCurrent(scheduler: Scheduler, job: JobDefinition): boolean {
  if (!hasJobFiles(scheduler)) return false;
  const actualContents = scheduler.paths.map((path) => readFileSync(path));
  const expectedContents = scheduler.renderFiles(job).map((content) => Buffer.from(content));
  return Bun.deepEquals(actualContents, expectedContents);
}

/** Skips an existing file that `previousJob` renders identically, which preserves edits such as a timer's hour. */
export function writeJobFiles(scheduler: Scheduler, job: JobDefinition, previousJob?: JobDefinition): void {
  const contents = scheduler.renderFiles(job);
  const previousContents = previousJob && scheduler.renderFiles(previousJob);
  for (const [index, path] of scheduler.paths.entries()) {
    const content = contents[index] ?? "";
    const isUnchanged = existsSync(path) && Bun.deepEquals(content, previousContents?.[index]);
    if (!isUnchanged) replaceFile(path, content, scheduler.fileMode);
  }
}

export function removeJobFiles({ paths }: Scheduler): void {
  for (const path of paths) rmSync(path, { force: true });
}

export function isJobScheduled({ statusArgv }: Scheduler, home: Home): boolean {
  return tryRunCommand(home, statusArgv);
}

/** The exit code is ignored, since the job may not be loaded. */
export function stopJob({ stopArgv }: Scheduler, home: Home): void {
  tryRunCommand(home, stopArgv);
}

export function startJob(scheduler: Scheduler, home: Home): void {
  if (scheduler.requiresStopBeforeStart) stopJob(scheduler, home);
  for (const argv of scheduler.startCommands) runProgram(home, argv);
}
