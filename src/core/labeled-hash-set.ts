/** A persistent set that does not reveal its members: each line of its file has a SHA-256 and an optional label. */
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { writeFileAtomic, writeFileDurably } from "../lib/fs.ts";

const LINE_PATTERN = /([0-9a-f]{64})(?: (\S+))?/g;

export function hashKey(key: string): string {
  return Bun.CryptoHasher.hash("sha256", key, "hex");
}

/** Each line starts with its newline, which terminates a line that a crash left incomplete. */
function formatLine(hash: string, label: string): string {
  return `\n${hash} ${label}`.trimEnd();
}

export class LabeledHashSet {
  private cachedLabels?: Map<string, string>;

  /** The file is read on first use. Without a `path`, the set starts empty and is not saved. */
  constructor(private readonly path?: string) {}

  private get labelsByHash(): Map<string, string> {
    if (!this.cachedLabels) {
      const text = this.path && existsSync(this.path) ? readFileSync(this.path, "utf8") : "";
      this.cachedLabels = new Map(text.matchAll(LINE_PATTERN).map(([, hash = "", label = ""]) => [hash, label]));
    }
    return this.cachedLabels;
  }

  get size(): number {
    return this.labelsByHash.size;
  }

  /** Returns undefined if `hash` is not a member, and "" if it has no label. */
  getLabel(hash: string): string | undefined {
    return this.labelsByHash.get(hash);
  }

  countByLabel(): Map<string, number> {
    const counts = new Map<string, number>();
    for (const label of this.labelsByHash.values()) counts.set(label, (counts.get(label) ?? 0) + 1);
    return counts;
  }

  /** `isDurable` flushes the file to disk, for members that could not be derived again after a power loss. */
  addHashes(hashes: string[], label: string, { isDurable = false } = {}): void {
    const newHashes = hashes.filter((hash) => this.getLabel(hash) !== label);
    for (const hash of newHashes) this.labelsByHash.set(hash, label);
    if (!this.path || newHashes.length === 0) return;
    const lines = newHashes.map((hash) => formatLine(hash, label)).join("");
    if (isDurable) writeFileDurably(this.path, lines, "a");
    else appendFileSync(this.path, lines, { mode: 0o600 });
  }

  /** Returns the number of members removed. The caller holds the archive and index locks; an appender holds either. */
  removeWhere(shouldRemove: (hash: string, label: string) => boolean): number {
    const { labelsByHash, size: previousSize } = this;
    for (const [hash, label] of labelsByHash) {
      if (shouldRemove(hash, label)) labelsByHash.delete(hash);
    }
    if (this.path && labelsByHash.size < previousSize) {
      writeFileAtomic(this.path, Array.from(labelsByHash, ([hash, label]) => formatLine(hash, label)).join(""));
    }
    return previousSize - labelsByHash.size;
  }
}
