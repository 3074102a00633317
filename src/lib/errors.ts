/** An invalid request; the process exits 2. The message says how to correct the request. */
export class UsageError extends Error {}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or SQLite error, such as ENOENT or SQLITE_BUSY. */
export function getErrorCode(error: unknown): string {
  return String((error as { code?: unknown } | null)?.code ?? "");
}

/** Whether SQLite, or a check of the values stored in it, detected a corrupt database. */
export function isCorruptionError(error: unknown): boolean {
  return /^SQLITE_(?:CORRUPT|NOTADB)/.test(getErrorCode(error));
}

/** Whether `error` reports a read-only location or a full disk, rather than a defect or corruption. */
export function isUnwritableError(error: unknown): boolean {
  return /^(?:EACCES|EPERM|EROFS|ENOSPC|EDQUOT|SQLITE_(?:READONLY|CANTOPEN|FULL|IOERR|PERM))/.test(getErrorCode(error));
}
