/** The paths that one run reads and writes, resolved from the environment variables. */
import { delimiter, join, resolve } from "node:path";
import { logDebug } from "../lib/log.ts";
import { readConfig } from "./config.ts";

export interface Environment {
  /** The user's own home. */
  home: Home;
  /** That home, then those in HARK_ROOTS or else in `roots`. Each access reads config.toml, and throws if it is invalid. */
  readonly homes: Home[];
  /** HARK_HOME, or `~/.hark`. */
  dataDirectory: string;
  configPath: string;
  indexPath: string;
  archiveDirectory: string;
  /** Exists once another machine has been pulled. */
  machinesDirectory: string;
  /** Exists once semantic search is set up. */
  vectorsPath: string;
  cwd: string;
  lockPaths: LockPaths;
}

/** Every inter-process lock. `background` is acquired before any other. */
export interface LockPaths {
  /** One maintenance pass at a time. */
  background: string;
  /** Edits of other programs' settings, skills and scheduler jobs. */
  integrations: string;
  restore: string;
  archive: string;
  index: string;
  vectors: string;
  /** Acquired after any other. */
  annotations: string;
}

/** A database's lock is beside it, so that processes that share the database but not HARK_HOME exclude each other. */
export function getDatabaseLockPath(databasePath: string): string {
  return `${databasePath}.lock`;
}

export function expandHome(path: string, homeDirectory: string): string {
  return /^~(?:$|[/\\])/.test(path) ? join(homeDirectory, path.slice(1)) : path;
}

function findCurrentDirectory(): string | undefined {
  try {
    return process.cwd();
  } catch (error) {
    // The shell's working directory may have been deleted.
    logDebug("cannot read the working directory", error);
    return undefined;
  }
}

export function resolveEnvironment(env: Home["env"]): Environment {
  const { platform } = process;
  const homeVariable = platform === "win32" ? env.USERPROFILE : env.HOME;
  // A static import of node:os would slow every start-up.
  const homeDirectory = resolve(homeVariable || process.getBuiltinModule("node:os").homedir());
  const cwd = findCurrentDirectory() ?? homeDirectory;
  const toAbsolutePath = (path: string): string => resolve(cwd, expandHome(path, homeDirectory));
  const home: Home = { directory: homeDirectory, env, platform };
  const dataDirectory = toAbsolutePath(env.HARK_HOME || "~/.hark");
  const configPath = join(dataDirectory, "config.toml");
  const indexPath = toAbsolutePath(env.HARK_INDEX || join(dataDirectory, "index.sqlite"));
  const vectorsPath = join(dataDirectory, "vectors.sqlite");
  return {
    home,
    get homes() {
      const roots = env.HARK_ROOTS ? env.HARK_ROOTS.split(delimiter) : (readConfig(configPath)?.roots ?? []);
      const rootDirectories = new Set(roots.filter(Boolean).map(toAbsolutePath));
      rootDirectories.delete(homeDirectory);
      return [home, ...Array.from(rootDirectories, (directory) => ({ directory, env: {}, platform }))];
    },
    dataDirectory,
    configPath,
    indexPath,
    archiveDirectory: join(dataDirectory, "archive"),
    machinesDirectory: join(dataDirectory, "machines"),
    vectorsPath,
    cwd,
    lockPaths: {
      background: join(dataDirectory, "background.lock"),
      integrations: join(dataDirectory, "upkeep.lock"),
      restore: join(dataDirectory, "restore.lock"),
      archive: join(dataDirectory, "archive.lock"),
      index: getDatabaseLockPath(indexPath),
      annotations: join(dataDirectory, "annotations.lock"),
      vectors: getDatabaseLockPath(vectorsPath),
    },
  };
}

/** A home directory to read: the user's own, or a root, whose `env` is empty. */
export interface Home {
  directory: string;
  env: Record<string, string | undefined>;
  platform: NodeJS.Platform;
}
