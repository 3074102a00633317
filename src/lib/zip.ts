/**
 * Streams single entries of a zip file (PKWARE's APPNOTE, with zip64). fflate inflates them, but its `Unzip` is not used:
 * it finds entries by scanning for signatures, which also occur in stored attachments, and it checks no CRC.
 */
import { fstatSync } from "node:fs";
import { Inflate } from "fflate";
import { readChunks } from "./fs.ts";

export interface ZipEntry {
  name: string;
  isEncrypted: boolean;
  compressionMethod: number;
  crc32: number;
  uncompressedBytes: number;
  compressedBytes: number;
  localHeaderOffset: number;
}

const LOCAL_HEADER = { signature: "PK\x03\x04", bytes: 30 };
const CENTRAL_HEADER = { signature: "PK\x01\x02", bytes: 46 };
const END_RECORD = { signature: "PK\x05\x06", bytes: 22 };
const ZIP64_END_RECORD = { signature: "PK\x06\x06", bytes: 56 };
const ZIP64_LOCATOR = { signature: "PK\x06\x07", bytes: 20 };
const ZIP64_EXTRA_FIELD_ID = 1;
/** The zip64 extra field holds, in this order, those of the fields whose 32-bit value is 0xffffffff. */
const ZIP64_FIELDS = ["uncompressedBytes", "compressedBytes", "localHeaderOffset"] as const;
const MAX_COMMENT_BYTES = 0xffff;
const METHOD_STORE = 0;
const METHOD_DEFLATE = 8;
/** Deflate's maximum ratio is about 1000:1, so this bounds the size of an inflated chunk. */
const COMPRESSED_CHUNK_BYTES = 32 * 1024;

function readBytes(fd: number, offset: number, byteCount: number): Buffer {
  const [bytes = Buffer.alloc(0)] = readChunks(fd, offset, offset + byteCount, byteCount);
  return bytes;
}

function findRecord(fd: number, offset: number, { signature, bytes }: typeof END_RECORD): Buffer | undefined {
  if (offset < 0 || !Number.isSafeInteger(offset)) return undefined;
  const record = readBytes(fd, offset, bytes);
  return record.length === bytes && record.toString("latin1", 0, signature.length) === signature ? record : undefined;
}

function readRecord(fd: number, offset: number, recordType: typeof END_RECORD): Buffer {
  const record = findRecord(fd, offset, recordType);
  if (!record) throw new Error(`the zip file is corrupt: no valid header at offset ${offset}`);
  return record;
}

const readUint64 = (bytes: Buffer, offset: number): number => Number(bytes.readBigUInt64LE(offset));

export function isZipFile(fd: number): boolean {
  return readBytes(fd, 0, 2).toString("latin1") === "PK";
}

function locateCentralDirectory(fd: number): { offset: number; entryCount: number } {
  const { size } = fstatSync(fd);
  const tailOffset = Math.max(0, size - END_RECORD.bytes - MAX_COMMENT_BYTES);
  const indexInTail = readBytes(fd, tailOffset, size - tailOffset).lastIndexOf(END_RECORD.signature);
  if (indexInTail < 0) throw new Error("the zip file is truncated: it has no central directory");
  const endOffset = tailOffset + indexInTail;
  const locator = findRecord(fd, endOffset - ZIP64_LOCATOR.bytes, ZIP64_LOCATOR);
  if (locator) {
    const record = readRecord(fd, readUint64(locator, 8), ZIP64_END_RECORD);
    return { offset: readUint64(record, 48), entryCount: readUint64(record, 32) };
  }
  const record = readRecord(fd, endOffset, END_RECORD);
  return { offset: record.readUInt32LE(16), entryCount: record.readUInt16LE(10) };
}

function applyZip64Fields(entry: ZipEntry, extraFields: Buffer): void {
  for (let offset = 0; offset + 4 <= extraFields.length; offset += 4 + extraFields.readUInt16LE(offset + 2)) {
    if (extraFields.readUInt16LE(offset) !== ZIP64_EXTRA_FIELD_ID) continue;
    const overflowedFields = ZIP64_FIELDS.filter((field) => entry[field] === 0xffffffff);
    for (const [index, field] of overflowedFields.entries())
      entry[field] = readUint64(extraFields, offset + 4 + 8 * index);
  }
}

export function* iterateZipEntries(fd: number): Generator<ZipEntry> {
  let { offset, entryCount } = locateCentralDirectory(fd);
  for (; entryCount > 0; entryCount--) {
    const header = readRecord(fd, offset, CENTRAL_HEADER);
    const nameBytes = header.readUInt16LE(28);
    const extraBytes = header.readUInt16LE(30);
    const nameAndExtraFields = readBytes(fd, offset + header.length, nameBytes + extraBytes);
    const entry: ZipEntry = {
      name: nameAndExtraFields.toString("utf8", 0, nameBytes),
      isEncrypted: (header.readUInt16LE(8) & 1) === 1,
      compressionMethod: header.readUInt16LE(10),
      crc32: header.readUInt32LE(16),
      compressedBytes: header.readUInt32LE(20),
      uncompressedBytes: header.readUInt32LE(24),
      localHeaderOffset: header.readUInt32LE(42),
    };
    applyZip64Fields(entry, nameAndExtraFields.subarray(nameBytes));
    yield entry;
    offset += header.length + nameBytes + extraBytes + header.readUInt16LE(32);
  }
}

function* inflateChunks(compressedChunks: Iterable<Buffer>): Generator<Uint8Array> {
  const inflatedChunks: Uint8Array[] = [];
  const inflater = new Inflate((chunk) => void inflatedChunks.push(chunk));
  for (const chunk of compressedChunks) {
    try {
      // Inflate retains its input, and `readChunks` reuses its buffer.
      inflater.push(new Uint8Array(chunk));
    } catch (cause) {
      throw new Error("the zip file is corrupt: invalid deflate data", { cause });
    }
    yield* inflatedChunks.splice(0);
  }
}

/** Yields the entry's content, and then throws if it does not match the CRC. A chunk is valid until the next is read. */
export function* readZipEntry(fd: number, entry: ZipEntry): Generator<Uint8Array> {
  const { compressionMethod, localHeaderOffset, compressedBytes } = entry;
  if (entry.isEncrypted) throw new Error("the zip file is encrypted; extract it first");
  if (compressionMethod !== METHOD_STORE && compressionMethod !== METHOD_DEFLATE) {
    throw new Error(`zip compression method ${compressionMethod} is not supported; extract the file first`);
  }
  const header = readRecord(fd, localHeaderOffset, LOCAL_HEADER);
  const start = localHeaderOffset + header.length + header.readUInt16LE(26) + header.readUInt16LE(28);
  const storedChunks = readChunks(fd, start, start + compressedBytes, COMPRESSED_CHUNK_BYTES);
  let crc32 = 0;
  for (const chunk of compressionMethod === METHOD_DEFLATE ? inflateChunks(storedChunks) : storedChunks) {
    crc32 = Bun.hash.crc32(chunk, crc32);
    yield chunk;
  }
  if (crc32 !== entry.crc32) throw new Error("the zip file is corrupt: CRC mismatch");
}
