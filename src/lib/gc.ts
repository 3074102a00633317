const BYTES_PER_COLLECTION = 8 * 1024 * 1024;

/**
 * Returns a function that counts processed bytes, and runs a full GC after every BYTES_PER_COLLECTION. The main thread's
 * automatic GC lets the garbage of a long synchronous read grow by hundreds of megabytes.
 */
export function createPeriodicGc(): (byteCount: number) => void {
  let bytesSinceGc = 0;
  return (byteCount) => {
    bytesSinceGc += byteCount;
    if (bytesSinceGc < BYTES_PER_COLLECTION) return;
    Bun.gc(true);
    bytesSinceGc = 0;
  };
}
