/**
 * A block is a few turns of one session, compressed together: one line of JSON with a header for each turn, then each
 * turn's UTF-8 text, followed by its edits as JSON.
 */
import { ROLES, type Turn } from "../../core/turn.ts";
import { getErrorMessage } from "../../lib/errors.ts";
import { createCorruptionError } from "../corruption.ts";
import { getRoleCode } from "./doc-table.ts";

/** A status can arrive after its turn is stored, so it is kept in the doc table. `SessionReader` adds it. */
export interface StoredTurn
  extends Pick<Turn, "role" | "text" | "time" | "label" | "isSelfInvocation" | "edits" | "status"> {
  /** The number of characters that are left out of the middle of a long tool output. */
  omittedChars?: number;
}

/** The text that a search sees: a tool turn's label is part of it, and a call of hark itself has none. */
export function getSearchableText({ role, label, text, isSelfInvocation }: StoredTurn): string {
  if (isSelfInvocation) return "";
  return role === "tool" && label ? `${label}\n${text}` : text;
}

type TurnHeader = [
  textBytes: number,
  roleCode: number,
  time: number,
  label?: string,
  omittedChars?: number,
  isSelfInvocation?: number,
  editBytes?: number,
];

export interface Block {
  turnCount: number;
  data: Uint8Array;
}

/** By partition. Snippets read the conversation one turn at a time; tool output compresses better in large blocks. */
export const BLOCK_BYTES = [12 * 1024, 224 * 1024] as const;
const MAX_BLOCK_TURNS = 256;
const ZSTD_LEVEL = 3;
const REUSED_BUFFER_BYTES = 512 * 1024;
const MAX_UTF8_BYTES_PER_CHAR = 3;
const NEWLINE = 10;

let reusedBuffer: Buffer | undefined;

class BlockBuilder {
  readonly headers: TurnHeader[] = [];
  bodyBytes = 0;
  private body: Buffer;

  constructor() {
    reusedBuffer ??= Buffer.allocUnsafe(REUSED_BUFFER_BYTES);
    this.body = reusedBuffer;
  }

  /** Returns the UTF-8 bytes of the turn's text. They are valid until the next block is built. */
  addTurn({ text, role, time, label, omittedChars, isSelfInvocation, edits }: StoredTurn): Uint8Array {
    const start = this.bodyBytes;
    const textBytes = this.appendText(text);
    const header: TurnHeader = [textBytes, getRoleCode(role), time ?? 0];
    if (label || omittedChars || isSelfInvocation || edits) {
      header.push(label ?? "", omittedChars ?? 0, isSelfInvocation ? 1 : 0);
    }
    if (edits) header.push(this.appendText(JSON.stringify(edits)));
    this.headers.push(header);
    return this.body.subarray(start, start + textBytes);
  }

  build(): Block {
    const headerLine = Buffer.from(`${JSON.stringify(this.headers)}\n`);
    const uncompressed = Buffer.concat([headerLine, this.body.subarray(0, this.bodyBytes)]);
    return { turnCount: this.headers.length, data: Bun.zstdCompressSync(uncompressed, { level: ZSTD_LEVEL }) };
  }

  /** Returns the number of bytes written. */
  private appendText(text: string): number {
    if (this.bodyBytes + MAX_UTF8_BYTES_PER_CHAR * text.length > this.body.length) {
      this.body = Buffer.concat([this.body], this.bodyBytes + Buffer.byteLength(text));
    }
    const byteCount = this.body.write(text, this.bodyBytes);
    this.bodyBytes += byteCount;
    return byteCount;
  }
}

/** Packs `turns` into blocks of about `blockBytes`. `onTurn` receives the UTF-8 bytes of each turn's text. */
export function packBlocks(
  turns: StoredTurn[],
  blockBytes: number,
  onTurn?: (index: number, textBytes: Uint8Array) => void,
): Block[] {
  const blocks: Block[] = [];
  let builder = new BlockBuilder();
  for (const [index, turn] of turns.entries()) {
    const textBytes = builder.addTurn(turn);
    onTurn?.(index, textBytes);
    const isFull = builder.bodyBytes >= blockBytes || builder.headers.length === MAX_BLOCK_TURNS;
    if (isFull || index === turns.length - 1) {
      blocks.push(builder.build());
      builder = new BlockBuilder();
    }
  }
  return blocks;
}

/** Reads the uncompressed size from the zstd frame header (RFC 8878, section 3.1.1.1). Blocks use no dictionary. */
export function readUncompressedSize(compressed: Uint8Array): number {
  const frame = Buffer.from(compressed.buffer, compressed.byteOffset, compressed.length);
  const descriptor = frame.readUInt8(4);
  const isSingleSegment = (descriptor & 0x20) !== 0;
  const fieldOffset = isSingleSegment ? 5 : 6;
  const sizeFlag = descriptor >> 6;
  if (sizeFlag === 0) return frame.readUInt8(fieldOffset);
  return sizeFlag === 1 ? frame.readUInt16LE(fieldOffset) + 256 : frame.readUInt32LE(fieldOffset);
}

function createDecodeError(compressed: Uint8Array, error: unknown): Error {
  // The JSON parser's message would quote stored text.
  const cause = error instanceof SyntaxError ? "invalid header line" : getErrorMessage(error);
  return createCorruptionError(`a block of ${compressed?.length} bytes cannot be decoded (${cause})`);
}

export function decompressBlock(compressed: Uint8Array): Buffer {
  try {
    return Bun.zstdDecompressSync(compressed);
  } catch (error) {
    throw createDecodeError(compressed, error);
  }
}

/** A decompressed block. It decodes only the turns that are requested. */
export class DecodedBlock {
  private readonly headers: TurnHeader[];
  private readonly textOffsets: number[] = [];

  constructor(
    compressed: Uint8Array,
    private readonly data: Buffer = decompressBlock(compressed),
  ) {
    try {
      let offset = this.data.indexOf(NEWLINE) + 1;
      this.headers = JSON.parse(this.data.toString("utf8", 0, offset));
      for (const header of this.headers) {
        this.textOffsets.push(offset);
        offset += header[0] + (header[6] ?? 0);
      }
    } catch (error) {
      throw createDecodeError(compressed, error);
    }
  }

  get length(): number {
    return this.headers.length;
  }

  /** Returns the turn without its text and edits. */
  getTurnHeader(slot: number): Omit<StoredTurn, "text" | "edits"> {
    const [, roleCode, time, label, omittedChars, isSelfInvocation] = this.getRawHeader(slot);
    return {
      role: ROLES[roleCode] ?? "tool",
      time: time || undefined,
      label: label || undefined,
      omittedChars: omittedChars || undefined,
      isSelfInvocation: isSelfInvocation ? true : undefined,
    };
  }

  getTextBytes(slot: number): Buffer {
    const [textBytes] = this.getRawHeader(slot);
    const start = this.textOffsets[slot] as number;
    return this.data.subarray(start, start + textBytes);
  }

  /** Returns the turn without its edits, which full-text indexing does not need. */
  getTurnWithoutEdits(slot: number): StoredTurn {
    const turn = this.getTurnHeader(slot) as StoredTurn;
    const start = this.textOffsets[slot] as number;
    turn.text = this.data.toString("utf8", start, start + this.getRawHeader(slot)[0]);
    return turn;
  }

  getTurn(slot: number): StoredTurn {
    const turn = this.getTurnWithoutEdits(slot);
    const header = this.getRawHeader(slot);
    const editBytes = header[6];
    if (editBytes) {
      const start = (this.textOffsets[slot] as number) + header[0];
      turn.edits = JSON.parse(this.data.toString("utf8", start, start + editBytes));
    }
    return turn;
  }

  /** Lists the turns without their edits. */
  listTurns(): StoredTurn[] {
    return this.headers.map((_, slot) => this.getTurnWithoutEdits(slot));
  }

  private getRawHeader(slot: number): TurnHeader {
    const header = this.headers[slot];
    if (!header) throw createCorruptionError(`a block of ${this.length} turns has no slot ${slot}`);
    return header;
  }
}
