/** Splits a history file into runs, and continues at the last one if the file has only grown. */
import { basename, dirname } from "node:path";
import { readText } from "../../../lib/json.ts";
import type { ReadRequest, Sink } from "../../types.ts";
import { parseRun } from "./run.ts";

const RUN_HEADER = /^# aider chat started at (\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)[ \t]*$/gm;

interface AiderCursor {
  /** The offset of the last run, which may still grow. */
  offset: number;
  /** A hash of the text before `offset`, to detect a rewritten file. */
  prefixHash: string;
}

function createCursor(text: string, offset: number): AiderCursor {
  return { offset, prefixHash: Bun.hash(text.slice(0, offset)).toString(36) };
}

export async function readSource({ source, cursor }: ReadRequest, sink: Sink): Promise<AiderCursor> {
  const text = readText(source.path).replaceAll("\r\n", "\n");
  const savedCursor = cursor as AiderCursor | undefined;
  const isAppended = savedCursor && createCursor(text, savedCursor.offset).prefixHash === savedCursor.prefixHash;
  const startOffset = isAppended ? savedCursor.offset : 0;
  const project = dirname(source.path);
  const headers = [...text.matchAll(RUN_HEADER)].filter((header) => header.index >= startOffset);

  for (const [runIndex, header] of headers.entries()) {
    const [headerLine, date = "", time = ""] = header;
    const run = text.slice(header.index + headerLine.length, headers[runIndex + 1]?.index);
    parseRun(sink, run, (firstLine) => ({
      id: `${date.replaceAll("-", "")}-${time.replaceAll(":", "")}`,
      // Two runs can start in the same second. The full path would differ between two copies of a home.
      identity: `${basename(project)}:${Bun.hash(firstLine).toString(36)}`,
      project,
      started: Date.parse(`${date}T${time}`) || undefined,
    }));
  }
  return createCursor(text, headers.at(-1)?.index ?? startOffset);
}
