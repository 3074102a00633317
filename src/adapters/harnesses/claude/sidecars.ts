/** The layout of Claude Code's transcripts, and the files beside them: long tool outputs, titles and subagent descriptions. */
import { closeSync, existsSync, openSync, readdirSync, readSync, realpathSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { asText, readOptionalJson, readOptionalText } from "../../../lib/json.ts";
import { logDebug } from "../../../lib/log.ts";
import type { WalkOptions } from "../../readers/walk.ts";

const SUBAGENTS_SEGMENT = `${sep}subagents${sep}`;
const OUTPUTS_DIRECTORY = "tool-results";
const OUTPUT_PATH = /tool-results[/\\]+([\w.-]+)/g;
const SCAN_CHUNK_BYTES = 1024 * 1024;
/** Chunks overlap by this much, so that every match of `OUTPUT_PATH` is whole in one of them. */
const OVERLAP_BYTES = 512;

/** `<project>/<session>.jsonl`, and anything below `<project>/<session>/subagents/`. */
export const TRANSCRIPT_FILES: WalkOptions = {
  maxDepth: 6,
  includeFile: (name, depth) => depth !== 0 && depth !== 2 && name.endsWith(".jsonl"),
  includeDirectory: (name, depth) => (depth === 2 ? name === "subagents" : name !== "memory" && name !== "model-calls"),
};

export function isInSubagentsDirectory(transcriptPath: string): boolean {
  return transcriptPath.includes(SUBAGENTS_SEGMENT);
}

/** Returns `<project>/<session>`, which a session shares with its subagents. */
function getSessionDirectory(transcriptPath: string): string {
  const offset = transcriptPath.lastIndexOf(SUBAGENTS_SEGMENT);
  return offset < 0
    ? join(dirname(transcriptPath), basename(transcriptPath, ".jsonl"))
    : transcriptPath.slice(0, offset);
}

function getMetadataPath(transcriptPath: string): string {
  return transcriptPath.replace(/\.jsonl$/, ".meta.json");
}

export function readSubagentDescription(transcriptPath: string): string | undefined {
  return asText(readOptionalJson(getMetadataPath(transcriptPath)).description);
}

/**
 * Reads an output that was too long for the transcript. `storedPath` is untrusted, and stale once a home is moved, so
 * only its last components are used. In a fork, they name the original session's directory.
 */
export function readPersistedOutput(transcriptPath: string, storedPath: string): string | undefined {
  const [fileName = "", , ownerSessionId = ""] = storedPath.split(/[/\\]/).reverse();
  const sessionDirectory = getSessionDirectory(transcriptPath);
  const projectDirectory = dirname(sessionDirectory);
  const outputPath = [sessionDirectory, join(projectDirectory, ownerSessionId)]
    .map((directory) => join(directory, OUTPUTS_DIRECTORY, fileName))
    .find((path) => existsSync(path));
  const isInProject = outputPath && realpathSync(outputPath).startsWith(realpathSync(projectDirectory) + sep);
  return isInProject ? readOptionalText(outputPath) : undefined;
}

function listReferencedOutputs(transcriptPath: string): string[] {
  const fileNames: string[] = [];
  const buffer = Buffer.allocUnsafe(SCAN_CHUNK_BYTES + OVERLAP_BYTES);
  let fd: number | undefined;
  try {
    fd = openSync(transcriptPath, "r");
    let bytesRead = buffer.length;
    for (let offset = 0; bytesRead === buffer.length; offset += SCAN_CHUNK_BYTES) {
      bytesRead = readSync(fd, buffer, 0, buffer.length, offset);
      for (const [, fileName = ""] of buffer.toString("latin1", 0, bytesRead).matchAll(OUTPUT_PATH))
        fileNames.push(fileName);
    }
  } catch (error) {
    // An unreadable subagent file must not keep its parent out of the archive.
    logDebug(`cannot scan ${transcriptPath} for output files`, error);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
  return fileNames;
}

/**
 * An output belongs to the transcripts that reference it, or else to the main session's, so that deleting a subagent
 * also deletes its outputs.
 */
function filterOwnOutputs(transcriptPath: string, fileNames: Set<string>): Set<string> {
  if (fileNames.size === 0) return fileNames;
  if (isInSubagentsDirectory(transcriptPath))
    return fileNames.intersection(new Set(listReferencedOutputs(transcriptPath)));
  const subagentPaths = new Bun.Glob("subagents/**/*.jsonl").scanSync({
    cwd: getSessionDirectory(transcriptPath),
    absolute: true,
  });
  const subagentOutputs = new Set([...subagentPaths].flatMap(listReferencedOutputs));
  if (subagentOutputs.size === 0) return fileNames;
  return fileNames.difference(subagentOutputs.difference(new Set(listReferencedOutputs(transcriptPath))));
}

export function listSidecars(transcriptPath: string): string[] {
  const sessionDirectory = getSessionDirectory(transcriptPath);
  if (!existsSync(sessionDirectory)) return [];
  const outputsDirectory = join(sessionDirectory, OUTPUTS_DIRECTORY);
  const entries = existsSync(outputsDirectory) ? readdirSync(outputsDirectory, { withFileTypes: true }) : [];
  const fileNames = new Set(entries.filter((entry) => entry.isFile()).map(({ name }) => name));
  const outputPaths = [...filterOwnOutputs(transcriptPath, fileNames)].map((name) => join(outputsDirectory, name));
  const titlePath = isInSubagentsDirectory(transcriptPath)
    ? getMetadataPath(transcriptPath)
    : join(sessionDirectory, "custom-title.json");
  return existsSync(titlePath) ? [titlePath, ...outputPaths] : outputPaths;
}
