/** Compares paths that were recorded on any operating system. */
import { posix } from "node:path";

const WINDOWS_DRIVE_PATH = /^\/mnt\/[a-z](?:\/|$)/;

/** Returns `path` as WSL names it: `C:\app` and `c:/app` become `/mnt/c/app`, and `\\wsl$\Ubuntu\srv` becomes `/srv`. */
export function normalizePath(path: string): string {
  return path
    .normalize()
    .replaceAll("\\", "/")
    .replace(/^(?:\/\/\?\/)?([a-z]):(?=\/|$)/i, (_, drive: string) => `/mnt/${drive.toLowerCase()}`)
    .replace(/^\/\/wsl(?:\$|\.localhost)\/[^/]+\/?/i, "/")
    .replace(/(?<=.)\/+$/, "");
}

function toComparablePath(path: string): string {
  const normalizedPath = normalizePath(path);
  const casedPath = WINDOWS_DRIVE_PATH.test(normalizedPath) ? normalizedPath.toLowerCase() : normalizedPath;
  return casedPath === "/" ? casedPath : `${casedPath}/`;
}

/** Whether `path` is `directory` or a descendant of it. Case is ignored on a Windows drive. */
export function isWithinDirectory(directory: string, path: string): boolean {
  return toComparablePath(path).startsWith(toComparablePath(directory));
}

/** Returns the normalized full form of a path that a session recorded, which may be relative to its `project`. */
export function resolveRecordedPath(path: string, project: string | null): string {
  const isAbsolute = /^(?:[/\\]|[A-Za-z]:)/.test(path);
  return posix.normalize(normalizePath(isAbsolute || !project ? path : `${project}/${path}`));
}
