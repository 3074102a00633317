/** Streams a transcript that is compressed with zstd or gzip. */
import { createReadStream, readSync } from "node:fs";

const COMPRESSED_EXTENSION = /\.(?:zstd?|gz)$/;
const ZSTD_MAGIC_NUMBER = 0xfd2fb528;

export function isCompressedPath(path: string): boolean {
  return COMPRESSED_EXTENSION.test(path);
}

export function isZstdFrameStart(fd: number, offset: number): boolean {
  const bytes = Buffer.alloc(4);
  readSync(fd, bytes, 0, bytes.length, offset);
  return bytes.readUInt32LE() === ZSTD_MAGIC_NUMBER;
}

/** Decodes the bytes `[start, end)`. If they end inside a frame, the iteration ends with the error `Z_BUF_ERROR`. */
export async function readDecompressedChunks(
  path: string,
  start: number,
  end: number,
  chunkSize: number,
): Promise<AsyncIterable<Buffer> | Buffer[]> {
  if (start === end) return [];
  const [zlib, { pipeline }] = await Promise.all([import("node:zlib"), import("node:stream")]);
  const decoder = path.endsWith(".gz") ? zlib.createGunzip({ chunkSize }) : zlib.createZstdDecompress({ chunkSize });
  // The pipeline passes a read error to its last stream, whose iteration then throws it.
  return pipeline(createReadStream(path, { start, end: end - 1 }), decoder, () => {});
}
