/** Frees a blob that SQLite returned. A search ends before GC runs, and reused memory is much cheaper than new pages. */
export function releaseBuffer({ buffer }: Uint8Array): void {
  (buffer as ArrayBuffer).transfer(0);
}
