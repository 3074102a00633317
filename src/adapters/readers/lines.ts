/** Splits a stream of byte chunks into lines, without decoding them. */
import { MAX_RECORD_BYTES } from "../../lib/json.ts";

const NEWLINE = 10;
const LONG_LINE_BYTES = 1024 * 1024;
const LONG_LINE_BYTES_PER_GC = 24 * 1024 * 1024;

let longLineBytesSinceGc = 0;

/** Parsing a long line allocates several copies of it, faster than the GC reacts by itself. */
function runGcAfterLongLines(lineBytes: number): void {
  longLineBytesSinceGc += lineBytes;
  if (longLineBytesSinceGc < LONG_LINE_BYTES_PER_GC) return;
  longLineBytesSinceGc = 0;
  Bun.gc(true);
}

export interface LineHandler {
  /** Receives the line at `bytes[start..end)`, without its newline. */
  handleLine(bytes: Buffer, start: number, end: number): void;
  /** Called instead for a line longer than `MAX_RECORD_BYTES`. */
  handleOversizedLine(): void;
}

export class LineSplitter {
  /** The start of a line that no chunk has ended yet. Past `MAX_RECORD_BYTES`, only its length is kept. */
  private partialChunks: Buffer[] = [];
  private partialBytes = 0;

  constructor(private readonly handler: LineHandler) {}

  /** Handles every line that `chunk` ends, and returns their total length. The caller may then reuse `chunk`. */
  addChunk(chunk: Buffer): number {
    const previousPartialBytes = this.partialBytes;
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      if (this.partialBytes === 0) this.handler.handleLine(chunk, start, end);
      else this.completePartialLine(chunk.subarray(0, end));
      start = end + 1;
    }
    this.partialBytes += chunk.length - start;
    if (this.partialBytes > MAX_RECORD_BYTES) this.partialChunks = [];
    else if (start < chunk.length) this.partialChunks.push(Buffer.from(chunk.subarray(start)));
    return start === 0 ? 0 : previousPartialBytes + start;
  }

  /** Returns the bytes after the last newline; undefined if they exceed `MAX_RECORD_BYTES`. */
  getPartialLine(): Buffer | undefined {
    return this.partialBytes > MAX_RECORD_BYTES ? undefined : Buffer.concat(this.partialChunks);
  }

  private completePartialLine(lineEnd: Buffer): void {
    const lineBytes = this.partialBytes + lineEnd.length;
    if (lineBytes > MAX_RECORD_BYTES) this.handler.handleOversizedLine();
    else this.handler.handleLine(Buffer.concat([...this.partialChunks, lineEnd]), 0, lineBytes);
    this.partialChunks = [];
    this.partialBytes = 0;
    if (lineBytes > LONG_LINE_BYTES) runGcAfterLongLines(lineBytes);
  }
}
