/** Reads the file that `--blame` names. */
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type Environment, expandHome } from "../../core/environment.ts";
import { UsageError } from "../../lib/errors.ts";
import { formatCount } from "../../lib/text.ts";
import { type LineRange, parseFileLocation } from "../../sessions/file-location.ts";
import { findCheckoutRoots, type RepositoryFile, toRepositoryFile } from "./edit-history.ts";

export interface WorkingFile {
  /** As the user typed it, without the range. */
  displayPath: string;
  location: RepositoryFile;
  lines: string[];
  /** Undefined for the whole file. */
  range?: LineRange;
}

const MAX_FILE_BYTES = 8 * 1024 * 1024;

function readTextLines(absolutePath: string, displayPath: string): string[] {
  if (!existsSync(absolutePath)) throw new UsageError(`no such file: ${absolutePath}`);
  const stats = statSync(absolutePath);
  if (!stats.isFile()) {
    throw new UsageError(
      `${displayPath} is ${stats.isDirectory() ? "a directory" : "not a regular file"}; blame takes one text file`,
    );
  }
  if (stats.size > MAX_FILE_BYTES) {
    throw new UsageError(`${displayPath} has ${stats.size} bytes; blame reads at most ${MAX_FILE_BYTES / 2 ** 20} MB`);
  }
  const text = new TextDecoder().decode(readFileSync(absolutePath));
  if (text.includes("\0")) throw new UsageError(`${displayPath} is a binary or UTF-16 file; blame reads UTF-8 text`);
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}

/** `target` is `PATH`, `PATH:LINE` or `PATH:A-B`. */
export function readWorkingFile({ cwd, home }: Environment, target: string): WorkingFile {
  const toAbsolutePath = (path: string): string => resolve(cwd, expandHome(path, home.directory));
  // A file name may itself end in a colon and a number.
  const { path, range } = existsSync(toAbsolutePath(target))
    ? { path: target, range: undefined }
    : parseFileLocation(target);
  const [, pathBeforeColon] = /^(.{2,}):[^:/\\]*$/.exec(path) ?? [];
  if (pathBeforeColon && !existsSync(toAbsolutePath(path)) && existsSync(toAbsolutePath(pathBeforeColon))) {
    throw new UsageError(`invalid line range in "${target}"; write PATH, PATH:12 or PATH:10-20`);
  }
  const lines = readTextLines(toAbsolutePath(path), path);
  if (range?.start === 0) throw new UsageError(`line numbers start at 1; "${target}" is out of range`);
  if (range && range.start > lines.length) {
    throw new UsageError(`${path} has ${formatCount(lines.length, "line")}; line ${range.start} is past the end`);
  }
  const realPath = realpathSync(toAbsolutePath(path));
  return {
    displayPath: path,
    location: toRepositoryFile(findCheckoutRoots(dirname(realPath), cwd), realPath),
    lines,
    range: range && { start: range.start, end: Math.min(range.end, lines.length) },
  };
}
