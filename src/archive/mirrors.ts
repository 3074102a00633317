/** A mirror is the local copy of another machine's archive, in `machines/NAME/archive`. It has the archive's format. */
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../core/environment.ts";
import type { Exclusions } from "../core/exclusions.ts";
import { findMachineNameError, toRemotePath } from "../core/machine.ts";
import { Archive, type ManifestKey, type TranscriptManifest } from "./manifest.ts";

export function getMachineDirectory({ machinesDirectory }: Environment, machine: string): string {
  return join(machinesDirectory, machine);
}

/** Returns `environment` with the archive below `parentDirectory` in place of this machine's own. */
export function withArchiveIn(environment: Environment, parentDirectory: string): Environment {
  return { ...environment, archiveDirectory: join(parentDirectory, "archive") };
}

export function getMirrorEnvironment(environment: Environment, machine: string): Environment {
  return withArchiveIn(environment, getMachineDirectory(environment, machine));
}

export function openMirror(environment: Environment, machine: string): Archive {
  return new Archive(getMirrorEnvironment(environment, machine));
}

/** Includes the machines that config.toml no longer lists. */
export function listMirroredMachines({ machinesDirectory }: Environment): string[] {
  if (!existsSync(machinesDirectory)) return [];
  return readdirSync(machinesDirectory, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !findMachineNameError(entry.name))
    .map(({ name }) => name)
    .sort();
}

/** Returns the path of a mirrored transcript in the index. Each session of a database is a source of its own. */
export function getMirrorSourcePath(machine: string, { path, rowKey }: ManifestKey): string {
  return toRemotePath(machine, rowKey === undefined ? path : `${path}#${rowKey}`);
}

/**
 * Records the excluded sessions of `manifest`. A project in the other machine's home directory is also matched as the
 * same path in this one's, so that a rule such as `~/clients` holds on every machine.
 */
export function recordExcludedRemoteSessions(
  { home }: Environment,
  exclusions: Exclusions,
  { harness, homeDirectory, transcript }: TranscriptManifest,
): void {
  for (const session of transcript.sessions) {
    exclusions.recordExcluded(harness, session);
    if (!homeDirectory || !`${session.project}/`.startsWith(`${homeDirectory}/`)) continue;
    const project = join(home.directory, session.project?.slice(homeDirectory.length) ?? "");
    exclusions.recordExcluded(harness, { ...session, project });
  }
}

/** Call before the index is searched for excluded sessions, since it does not know the other machines' homes. */
export function recordExcludedMirrorSessions(environment: Environment, exclusions: Exclusions): void {
  for (const machine of exclusions.rules.length > 0 ? listMirroredMachines(environment) : []) {
    for (const manifest of openMirror(environment, machine).iterateTranscriptManifests()) {
      recordExcludedRemoteSessions(environment, exclusions, manifest);
    }
  }
}
