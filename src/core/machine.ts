/** The names of other machines, and of their sources in the index. */
import { isAbsolute } from "node:path";

/** The value of `--machine` that selects this machine. */
export const LOCAL_MACHINE = "local";

/** `[user@]host`. No match is an option, a path or shell syntax, so a name is also safe as a directory name. */
const MACHINE_NAME = /^(?:\w[\w.-]{0,63}@)?\w[\w.-]{0,127}$/;

/** Returns why `name` cannot name a machine, or undefined. */
export function findMachineNameError(name: string): string | undefined {
  if (name === LOCAL_MACHINE) return "is reserved for this machine";
  if (MACHINE_NAME.test(name)) return undefined;
  return "must be HOST or USER@HOST; for a port, a key or an IPv6 address, define a Host in ~/.ssh/config";
}

/** Two machines can have different files at one path, so the index stores a pulled source as `MACHINE:PATH`. */
export function toRemotePath(machine: string, path: string): string {
  return `${machine}:${path}`;
}

/** Returns undefined for a path on this machine, and for the URL of a chat that was imported here. */
export function parseRemotePath(sourcePath: string): { machine: string; path: string } | undefined {
  const [, machine, path] = (!isAbsolute(sourcePath) && /^([\w.@-]+):(\/(?!\/).*|https:.*)/s.exec(sourcePath)) || [];
  return machine && path ? { machine, path } : undefined;
}
