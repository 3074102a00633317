/**
 * Keeps a connection open between requests, with its parsed schema and prepared statements, until the index is written.
 * An idle connection must not outlive a write: it would keep deleted text in its page cache, and prevent the removal of
 * the WAL, which would then be applied to any file that replaced the index.
 */
import { type FSWatcher, statSync, watch } from "node:fs";
import { dirname } from "node:path";
import { getFileFingerprint } from "../lib/fs.ts";
import { logDebug } from "../lib/log.ts";
import { openStore, type Store } from "./database.ts";

interface Connection {
  store: Store;
  fileVersion: string | undefined;
  dataVersion: number | undefined;
  watcher?: FSWatcher;
}

function getFileVersion(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && `${stats.dev} ${stats.ino} ${getFileFingerprint(stats)}`;
  } catch (error) {
    logDebug(`cannot stat ${path}`, error);
    return undefined;
  }
}

function isUnchanged({ store, fileVersion, dataVersion }: Connection): boolean {
  if (store.path === undefined || store.writeError !== undefined) return false;
  if (fileVersion === undefined || fileVersion !== getFileVersion(store.path)) return false;
  const walStats = statSync(`${store.path}-wal`, { throwIfNoEntry: false });
  // A write and its checkpoint within one timestamp tick leave the file version equal.
  return walStats?.size === 0 && store.getDataVersion() === dataVersion;
}

/** For one index path. */
export class ConnectionCache {
  private connection?: Connection;
  private isInUse = false;

  acquireStore(path: string): Store {
    // Only Linux reports a change at once; on Windows, an open file also blocks a recovery's rename.
    if (this.isInUse || process.platform !== "linux") return openStore(path);
    this.closeIfChanged();
    this.connection ??= this.openConnection(path);
    this.isInUse = true;
    return this.connection.store;
  }

  releaseStore(store: Store): void {
    if (store === this.connection?.store) {
      this.isInUse = false;
      this.closeIfChanged();
    } else store.close();
  }

  /** Does nothing while the connection is in use. */
  close(): void {
    if (this.isInUse) return;
    const { connection } = this;
    this.connection = undefined;
    connection?.watcher?.close();
    connection?.store.close();
  }

  private openConnection(path: string): Connection {
    const fileVersion = getFileVersion(path);
    using cleanup = new DisposableStack();
    const store = cleanup.use(openStore(path));
    const dataVersion = store.getDataVersion();
    cleanup.move();
    return { store, fileVersion, dataVersion, watcher: this.watchDirectory(dirname(path)) };
  }

  /** Watching the index itself could open and close it, which releases this process's POSIX locks on it. */
  private watchDirectory(directory: string): FSWatcher | undefined {
    try {
      return watch(directory, { persistent: false }, () => this.closeIfChanged()).on("error", () => this.close());
    } catch (error) {
      logDebug(`cannot watch ${directory}`, error);
      return undefined;
    }
  }

  private closeIfChanged(): void {
    if (this.isInUse) return;
    try {
      if (this.connection?.watcher && isUnchanged(this.connection)) return;
    } catch (error) {
      logDebug("cannot check whether the index has changed", error);
    }
    this.close();
  }
}
