/** An index that stays open between requests, so that its page cache and prepared statements are reused. */
import { statSync } from "node:fs";
import { FULL_REFRESH } from "../ingest/refresh.ts";
import { isCorruptionError } from "../lib/errors.ts";
import { invalidateAnnotations } from "../sessions/annotations.ts";
import type { AppContext } from "./context.ts";
import { closeIndex, openIndex, type RefreshedIndex, refreshOpenIndex, withAppIndex } from "./with-index.ts";

export class PersistentIndex {
  private index?: RefreshedIndex;
  private inode?: number;

  constructor(private readonly context: AppContext) {}

  /** One call at a time. If the index proves corrupt, it is rebuilt and `callback` runs again. */
  async use<Result>(callback: (index: RefreshedIndex) => Result | Promise<Result>): Promise<Result> {
    try {
      // A recovery in another process replaces the file.
      if (this.index?.store.path && this.inode !== this.readInode()) await this.close();
      this.index ??= await this.open();
      invalidateAnnotations(this.index);
      return await callback(this.index);
    } catch (error) {
      if (!isCorruptionError(error)) throw error;
      await this.close();
      return withAppIndex(this.context, [], callback);
    }
  }

  private async close(): Promise<void> {
    const { index } = this;
    this.index = undefined;
    if (index) await closeIndex(index);
  }

  private readInode(): number | undefined {
    return statSync(this.context.environment.indexPath, { throwIfNoEntry: false })?.ino;
  }

  private async open(): Promise<RefreshedIndex> {
    const { environment, isDemo } = this.context;
    if (isDemo) return (await import("./demo/index.ts")).openDemoIndex(environment);
    // Applies the exclude rules before anything is read.
    await withAppIndex(this.context, [], () => {});
    const index = openIndex(environment);
    index.store.enlargePageCache();
    if (index.store.path) this.inode = this.readInode();
    // No other process can fill the in-memory index that replaces an unwritable one.
    if (!index.store.path) await refreshOpenIndex(index, FULL_REFRESH);
    return index;
  }
}
