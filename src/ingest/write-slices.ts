import { createPeriodicGc } from "../lib/gc.ts";
import { yieldToLockWaiters } from "../lib/lock.ts";
import type { Store } from "../store/database.ts";

/** Either limit ends one hold of the index lock, which then lasts a fraction of a second. */
const BYTES_PER_LOCK_HOLD = 8 * 1024 * 1024;
const SOURCES_PER_LOCK_HOLD = 64;

/** Passes consecutive slices of `items` to `write`, holding the index lock for one slice at a time. */
export async function writeInSlices<Item>(
  store: Store,
  items: Item[],
  getBytes: (item: Item) => number,
  write: (slice: Item[], completedCount: number) => Promise<void>,
): Promise<void> {
  const countGarbage = createPeriodicGc();
  for (let start = 0; start < items.length; ) {
    let end = start;
    let bytes = 0;
    while (end < items.length && end - start < SOURCES_PER_LOCK_HOLD && bytes < BYTES_PER_LOCK_HOLD) {
      bytes += getBytes(items[end++] as Item);
    }
    await store.withWriteLock(() => write(items.slice(start, end), start));
    if (store.hasLockWaiters()) await yieldToLockWaiters();
    countGarbage(bytes);
    start = end;
  }
}
