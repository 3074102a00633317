/** Reads a copy of another machine's data directory that is listed in `roots`. It is never written to. */
import {
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Environment } from "../../core/environment.ts";
import { findMachineNameError } from "../../core/machine.ts";
import { getErrorCode } from "../../lib/errors.ts";
import { getFileFingerprint, resolveRealPath } from "../../lib/fs.ts";
import { EXCLUSION_FILE_NAMES, type TransferDirectories, type Transport } from "./transport.ts";

const FORMAT_FILE_PATH = "archive/format.json";

export interface ArchiveRoot {
  machine: string;
  directory: string;
}

/** `/sync/laptop`, `/sync/laptop/.hark` and `/mnt/laptop/home/me/.hark` are all named `laptop`. */
export function getRootMachineName(directory: string): string {
  const machineDirectory = directory.replace(/(?:[/\\](?:home|Users)[/\\][^/\\]+|[/\\]root)?[/\\]\.hark$/, "");
  const name = (basename(machineDirectory) || basename(dirname(directory)))
    .replace(/[^\w.-]+/g, "-")
    .replace(/^\W+/, "");
  return findMachineNameError(name) ? `root-${Bun.hash.xxHash32(directory).toString(16)}` : name;
}

export function listArchiveRoots({ homes, dataDirectory }: Environment): ArchiveRoot[] {
  return homes
    .slice(1)
    .filter(({ directory }) => existsSync(join(directory, FORMAT_FILE_PATH)))
    .filter(({ directory }) => resolveRealPath(directory) !== resolveRealPath(dataDirectory))
    .map(({ directory }) => ({ machine: getRootMachineName(directory), directory }));
}

/** Symbolic links are not followed. The paths are relative to `directory`. */
function listHarnessDirectories(directory: string): string[] {
  const entries = readdirSync(join(directory, "archive"), { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join("archive", name));
}

/** hark and file synchronizers replace a manifest by a rename, which changes the mtime of its directory. */
export function getRootFingerprint({ directory }: ArchiveRoot): string {
  const fingerprints = [FORMAT_FILE_PATH, ...EXCLUSION_FILE_NAMES, ...listHarnessDirectories(directory)].map((path) => {
    const stats = lstatSync(join(directory, path), { throwIfNoEntry: false });
    return stats && getFileFingerprint(stats);
  });
  return Bun.hash.xxHash3(fingerprints.join()).toString(16);
}

function readRegularFile(path: string): Buffer | undefined {
  return lstatSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : undefined;
}

export class DirectoryTransport implements Transport {
  constructor(private readonly directory: string) {}

  fetchManifests(directories: TransferDirectories): Promise<void> {
    const manifestPaths = listHarnessDirectories(this.directory).flatMap((harnessDirectory) =>
      readdirSync(join(this.directory, harnessDirectory))
        .filter((name) => name.endsWith(".json"))
        .map((name) => join(harnessDirectory, name)),
    );
    const changedPaths = manifestPaths.filter((path) => {
      const mirroredContent = readRegularFile(join(directories.mirrorDirectory, path));
      return !mirroredContent || !readRegularFile(join(this.directory, path))?.equals(mirroredContent);
    });
    return this.fetchFiles(directories, [FORMAT_FILE_PATH, ...EXCLUSION_FILE_NAMES, ...changedPaths]);
  }

  async fetchFiles({ stagingDirectory }: TransferDirectories, relativePaths: string[]): Promise<void> {
    for (const relativePath of relativePaths) {
      const sourcePath = join(this.directory, relativePath);
      const targetPath = join(stagingDirectory, relativePath);
      try {
        if (!lstatSync(sourcePath).isFile()) continue;
        mkdirSync(dirname(targetPath), { recursive: true, mode: 0o700 });
        copyFileSync(sourcePath, targetPath, constants.COPYFILE_FICLONE);
        // The copy has the mode of the source, which may be read-only.
        chmodSync(targetPath, 0o600);
      } catch (error) {
        // The synchronizer may not have delivered the file yet.
        if (getErrorCode(error) !== "ENOENT") throw error;
      }
    }
  }
}
