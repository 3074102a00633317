/** Streams JSON Lines, and continues from the last complete line if the file has only grown. */
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { SessionInfo } from "../../core/session.ts";
import { getErrorCode } from "../../lib/errors.ts";
import { readChunks } from "../../lib/fs.ts";
import { isObject, type JsonObject } from "../../lib/json.ts";
import { logDebug } from "../../lib/log.ts";
import { formatCount } from "../../lib/text.ts";
import { createForwardingSink } from "../formats/sinks.ts";
import type { Sink, Source, SourceReader } from "../types.ts";
import { isCompressedPath, isZstdFrameStart, readDecompressedChunks } from "./compressed.ts";
import { type LineHandler, LineSplitter } from "./lines.ts";

export interface JsonlFormat<State> {
  /** Returns the state before the first line. It is saved in the cursor, so it must be small, plain JSON. */
  createState(source: Source): State;
  /** Skips the line at `bytes[start..end)` without decoding it. */
  shouldSkipLine?(bytes: Buffer, start: number, end: number): boolean;
  /** Throws `InvalidRecordError` for a record that violates the format. Any other error is a defect. */
  parseRecord(record: JsonObject, state: State, sink: Sink, source: Source): void;
  /** Runs after the last line of every read, although the file may still grow. Sidecars are read here. */
  finishRead?(state: State, sink: Sink, source: Source): void;
  /** Whether it is normal for this file to yield no turn. Otherwise, that is reported as an unknown format. */
  isExpectedEmpty?(state: State, source: Source): boolean;
}

export class InvalidRecordError extends Error {}

/** The file as it was read, to distinguish an append from a rewrite. */
interface FileSnapshot {
  size: number;
  inode: number;
  changeTimes: string;
}

interface JsonlCursor<State> extends FileSnapshot {
  /** Byte offset of the next line, or in a compressed file of the next frame. */
  offset: number;
  boundaryHash: string;
  state: State;
  /** Includes `project`, because the paths in later turns are made relative to it. */
  session?: Pick<SessionInfo, "id" | "identity" | "part" | "project">;
  /** Whether a turn or a title was emitted. */
  hasContent: boolean;
  recordCount: number;
  invalidLineCount: number;
  oversizedLineCount: number;
  adapterErrorCount: number;
}

const CHUNK_BYTES = 1024 * 1024;
const BOUNDARY_BYTES = 4096;
/** A session that was opened and closed without a prompt has fewer records than this. */
const MIN_RECORDS_FOR_CONTENT = 10;
/** A file with a prompt and a reply has at least this many records. */
const MIN_RECORDS_FOR_SESSION = 2;

/** Returns a `shouldSkipLine` that tests a line's first bytes. JSON escapes quotes, so no text can match as a key. */
export function createLinePrefixMatcher(
  pattern: RegExp,
  prefixBytes: number,
): NonNullable<JsonlFormat<unknown>["shouldSkipLine"]> {
  // A shorter line is parsed about as fast as it is tested.
  return (bytes, start, end) =>
    end - start > prefixBytes && pattern.test(bytes.toString("latin1", start, start + prefixBytes));
}

/** Hashes the first and last bytes before `offset`. */
function computeBoundaryHash(fd: number, offset: number): string {
  const length = Math.min(BOUNDARY_BYTES, offset);
  const boundaries = Buffer.alloc(2 * length);
  readSync(fd, boundaries, 0, length, 0);
  readSync(fd, boundaries, length, length, offset - length);
  return Bun.hash(boundaries).toString(36);
}

function canContinue(cursor: JsonlCursor<unknown>, file: FileSnapshot, fd: number): boolean {
  if (cursor.offset === 0 || cursor.inode !== file.inode) return false;
  const isUnchanged = file.size === cursor.size && file.changeTimes === cursor.changeTimes;
  return (isUnchanged || file.size > cursor.size) && cursor.boundaryHash === computeBoundaryHash(fd, cursor.offset);
}

function createCursor<State>(file: FileSnapshot, state: State): JsonlCursor<State> {
  const counts = { recordCount: 0, invalidLineCount: 0, oversizedLineCount: 0, adapterErrorCount: 0 };
  return { ...file, ...counts, offset: 0, boundaryHash: "", state, hasContent: false };
}

function parseLine(bytes: Buffer, start: number, end: number): JsonObject | "blank" | "invalid" {
  try {
    // Parsing the bytes directly takes a third less time than decoding them first.
    const { values, done } = Bun.JSONL.parseChunk(bytes, start, end);
    if (done && values.length === 1 && isObject(values[0])) return values[0];
    // A crash leaves NULs where the file had been extended, and the next record is appended to the same line.
    const text = bytes.toString("utf8", start, end).replaceAll("\0", "").trim();
    if (text === "") return "blank";
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : "invalid";
  } catch (error) {
    logDebug("cannot parse a JSONL line", error);
    return "invalid";
  }
}

/** Records in `cursor` the selected session, and whether the file has content. */
function createTrackingSink(target: Sink, cursor: JsonlCursor<unknown>): Sink {
  const sink = createForwardingSink(target, ({ id, identity, part, project, title }) => {
    const previousProject = cursor.session?.id === id ? cursor.session.project : undefined;
    cursor.session = { id, identity, part, project: project ?? previousProject };
    cursor.hasContent ||= title !== undefined;
  });
  sink.addTurn = (turn) => {
    cursor.hasContent = true;
    target.addTurn(turn);
  };
  return sink;
}

function createLineHandler<State>(
  format: JsonlFormat<State>,
  cursor: JsonlCursor<State>,
  sink: Sink,
  source: Source,
): LineHandler {
  return {
    handleLine(bytes, start, end) {
      if (end === start || format.shouldSkipLine?.(bytes, start, end)) return;
      const record = parseLine(bytes, start, end);
      if (record === "invalid") cursor.invalidLineCount++;
      if (typeof record === "string") return;
      cursor.recordCount++;
      try {
        format.parseRecord(record, cursor.state, sink, source);
      } catch (error) {
        logDebug(`cannot convert record ${cursor.recordCount} of ${source.path}`, error);
        if (error instanceof InvalidRecordError) cursor.invalidLineCount++;
        else cursor.adapterErrorCount++;
      }
    },
    handleOversizedLine() {
      cursor.oversizedLineCount++;
    },
  };
}

/** A last line without a newline is complete if it parses; otherwise the harness may still be writing it. */
function readPartialLine(
  line: Buffer | undefined,
  handler: LineHandler,
  cursor: JsonlCursor<unknown>,
  sink: Sink,
): void {
  if (!line) sink.reportProblem("the last line is longer than the limit of 256 MB");
  else if (line.length === 0) return;
  else if (parseLine(line, 0, line.length) === "invalid") sink.reportProblem("1 unfinished line at the end");
  else {
    handler.handleLine(line, 0, line.length);
    cursor.offset += line.length;
  }
}

function reportProblems<State>(
  format: JsonlFormat<State>,
  cursor: JsonlCursor<State>,
  sink: Sink,
  source: Source,
): void {
  const { recordCount, invalidLineCount, oversizedLineCount, adapterErrorCount } = cursor;
  if (invalidLineCount) sink.reportProblem(`${formatCount(invalidLineCount, "bad line")} skipped: not a valid record`);
  if (oversizedLineCount)
    sink.reportProblem(`${formatCount(oversizedLineCount, "bad line")} skipped: longer than the limit of 256 MB`);
  if (adapterErrorCount)
    sink.reportProblem(`${formatCount(adapterErrorCount, "valid record")} skipped: internal error in hark's adapter`);
  const expectsContent = recordCount >= (cursor.session ? MIN_RECORDS_FOR_CONTENT : MIN_RECORDS_FOR_SESSION);
  if (expectsContent && !cursor.hasContent && !format.isExpectedEmpty?.(cursor.state, source)) {
    sink.reportProblem(`unknown format: no message found in ${formatCount(recordCount, "record")}`);
  }
}

/** Returns false if the file ends inside a frame, which the harness may still be writing. */
async function splitCompressedFile(
  path: string,
  start: number,
  end: number,
  splitter: LineSplitter,
  sink: Sink,
): Promise<boolean> {
  try {
    for await (const chunk of await readDecompressedChunks(path, start, end, CHUNK_BYTES)) {
      if (splitter.addChunk(chunk) > 0) await sink.saveCheckpoint(undefined);
    }
    return true;
  } catch (error) {
    if (getErrorCode(error) !== "Z_BUF_ERROR") throw error;
    sink.reportProblem("the compressed data is incomplete at the end");
    return false;
  }
}

/** Reads plain, zstd or gzip JSON Lines. A compressed file is continued only where a zstd frame was appended. */
export function createJsonlReader<State>(format: JsonlFormat<State>): SourceReader {
  return async (request, target) => {
    const { source } = request;
    const fd = openSync(source.path, "r");
    try {
      const { size, ino, mtimeMs, ctimeMs } = fstatSync(fd);
      const file = { size, inode: ino, changeTimes: `${mtimeMs}:${ctimeMs}` };
      const previousCursor = request.cursor as JsonlCursor<State> | undefined;
      const isCompressed = isCompressedPath(source.path);
      const isContinuation =
        previousCursor &&
        canContinue(previousCursor, file, fd) &&
        (!isCompressed || isZstdFrameStart(fd, previousCursor.offset));
      const cursor = isContinuation ? { ...previousCursor, ...file } : createCursor(file, format.createState(source));
      const sink = createTrackingSink(target, cursor);
      if (isContinuation) sink.markContinuation();
      if (cursor.session) sink.selectSession(cursor.session);

      const getCheckpoint = (): JsonlCursor<State> => ({
        ...cursor,
        boundaryHash: computeBoundaryHash(fd, cursor.offset),
      });
      const handler = createLineHandler(format, cursor, sink, source);
      const splitter = new LineSplitter(handler);
      let isResumable = true;
      if (isCompressed) {
        const isComplete = await splitCompressedFile(source.path, cursor.offset, size, splitter, sink);
        isResumable = isComplete && splitter.getPartialLine()?.length === 0;
        cursor.offset = size;
      } else {
        for (const chunk of readChunks(fd, cursor.offset, size, CHUNK_BYTES)) {
          const consumedBytes = splitter.addChunk(chunk);
          cursor.offset += consumedBytes;
          if (consumedBytes > 0 && chunk.length === CHUNK_BYTES) await sink.saveCheckpoint(getCheckpoint());
        }
      }
      readPartialLine(splitter.getPartialLine(), handler, cursor, sink);
      format.finishRead?.(cursor.state, sink, source);
      reportProblems(format, cursor, sink, source);
      return isResumable ? getCheckpoint() : undefined;
    } finally {
      closeSync(fd);
    }
  };
}

/** Passes every record of the file at `path` to `handleRecord`, for logs whose later records change earlier ones. */
export async function forEachJsonlRecord(
  path: string,
  sink: Sink,
  handleRecord: (record: JsonObject) => void,
): Promise<void> {
  const readRecords = createJsonlReader({ createState() {}, parseRecord: handleRecord, isExpectedEmpty: () => true });
  const sinkWithoutCheckpoints = { ...createForwardingSink(sink, () => {}), async saveCheckpoint() {} };
  await readRecords({ source: { path }, cursor: undefined, fullScan: false }, sinkWithoutCheckpoints);
}
