/** Detects the corruption that SQLite does not: it has no checksums, and never validates a value's last overflow page. */

/** The error has SQLite's own code for a corrupt file, so that one handler serves both. */
export function createCorruptionError(detail: string): Error {
  return Object.assign(new Error(`the index is corrupt: ${detail}`), { code: "SQLITE_CORRUPT" });
}

export function computeChecksum(data: Uint8Array): number {
  return Bun.hash.crc32(data);
}

/**
 * Throws a corruption error that names `table` and `rowId` unless `data` has the `expected` checksum. That is null only
 * when recovery reads a format 1 file: a value's type is in its row's header, which no overflow page holds.
 */
export function assertChecksum(data: unknown, expected: unknown, table: string, rowId: number): void {
  if (data instanceof Uint8Array && (expected === null || computeChecksum(data) === expected)) return;
  throw createCorruptionError(`row ${rowId} of ${table} does not match its checksum`);
}
