/** Keeps the archive from filling its file system, which harnesses and the index also write to. */
import { existsSync, type StatsFs, statfsSync } from "node:fs";
import { dirname } from "node:path";
import { getErrorCode } from "../lib/errors.ts";

const MEBIBYTE = 1024 * 1024;
/** The reserve is this fraction of the file system, up to the maximum. */
const RESERVED_FRACTION = 0.05;
const MAX_RESERVED_BYTES = 1024 * MEBIBYTE;
const MAX_RESERVED_INODES = 10_000;

export class LowDiskSpaceError extends Error {}

type FileSystemStats = Pick<StatsFs, "bsize" | "blocks" | "bavail" | "files" | "ffree">;

/** Describes the shortage if writing `writeBytes` would leave less than the reserve free. */
export function findSpaceShortage(stats: FileSystemStats, writeBytes: number): string | undefined {
  // Some network and FUSE file systems report no block count, and Btrfs reports no inode count.
  const availableBytes = stats.bavail * stats.bsize;
  const reservedBytes = Math.min(MAX_RESERVED_BYTES, stats.blocks * stats.bsize * RESERVED_FRACTION);
  if (stats.blocks > 0 && availableBytes < reservedBytes + writeBytes) {
    const requiredMebibytes = Math.ceil((reservedBytes + writeBytes) / MEBIBYTE);
    return `${Math.floor(availableBytes / MEBIBYTE)} MB free, ${requiredMebibytes} MB required`;
  }
  const reservedInodes = Math.ceil(Math.min(MAX_RESERVED_INODES, stats.files * RESERVED_FRACTION));
  return stats.ffree < reservedInodes ? `${stats.ffree} inodes free, ${reservedInodes} required` : undefined;
}

/** Throws LowDiskSpaceError unless `writeBytes` fit above the reserve. `path` need not exist yet. */
export function assertFreeSpace(path: string, writeBytes: number): void {
  let existingPath = path;
  while (!existsSync(existingPath) && existingPath !== dirname(existingPath)) existingPath = dirname(existingPath);
  const shortage = findSpaceShortage(statfsSync(existingPath), writeBytes);
  if (shortage) throw new LowDiskSpaceError(`the disk is almost full (${shortage})`);
}

/** Whether `error` would recur for every other source, so that archiving must stop. */
export function isOutOfSpaceError(error: unknown): boolean {
  return error instanceof LowDiskSpaceError || /^(?:ENOSPC|EDQUOT|EROFS)$/.test(getErrorCode(error));
}
