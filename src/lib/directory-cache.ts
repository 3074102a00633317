/** Caches directory listings in a file between runs, since a `stat` costs a fraction of a listing. */
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { logDebug } from "./log.ts";

export type EntryType = "directory" | "link" | "file";

export interface DirectoryEntry {
  name: string;
  type: EntryType;
}

/** The directory's change times, and its entries joined by "/", each after the first letter of its type. */
type CachedListing = [mtimeMs: number, ctimeMs: number, entries: string];

/** A change within one timestamp tick leaves the times equal. The coarsest tick, FAT's, is two seconds. */
const MIN_AGE_MS = 2500;
/** With fewer directories, reading the file costs more than it saves. */
const MIN_DIRECTORY_COUNT = 64;
const TYPE_BY_LETTER: Record<string, EntryType> = { d: "directory", l: "link", f: "file" };

export function readDirectoryEntries(directory: string): DirectoryEntry[] {
  return readdirSync(directory, { withFileTypes: true }).map((entry) => {
    if (entry.isDirectory()) return { name: entry.name, type: "directory" };
    return { name: entry.name, type: entry.isSymbolicLink() ? "link" : "file" };
  });
}

function decodeEntries(encodedEntries: string): DirectoryEntry[] {
  if (encodedEntries === "") return [];
  return encodedEntries.split("/").map((entry) => ({
    name: entry.slice(1),
    type: TYPE_BY_LETTER[entry.charAt(0)] ?? "file",
  }));
}

const computeChecksum = (json: string): string => Bun.hash.xxHash3(json).toString(16).padStart(16, "0");

export class DirectoryCache {
  /** Keyed by inode number, so that the file holds no paths. */
  private storedListings?: Record<number, CachedListing>;
  private readonly usedListings: Record<number, CachedListing> = {};
  private hasNewListings = false;
  private readonly maxChangeTime = Date.now() - MIN_AGE_MS;

  /**
   * Only directories on `device` are cached: inode numbers are unique within one device, and some network and FUSE file
   * systems do not update a directory's times.
   */
  constructor(
    private readonly path: string,
    private readonly device: number,
  ) {}

  listEntries(directory: string): DirectoryEntry[] {
    this.storedListings ??= this.loadListings();
    const { dev, ino, mtimeMs, ctimeMs } = statSync(directory);
    const listing = dev === this.device ? this.storedListings[ino] : undefined;
    if (listing?.[0] === mtimeMs && listing[1] === ctimeMs) {
      this.usedListings[ino] = listing;
      return decodeEntries(listing[2]);
    }
    const entries = readDirectoryEntries(directory);
    if (dev === this.device && Number.isSafeInteger(ino) && Math.max(mtimeMs, ctimeMs) < this.maxChangeTime) {
      this.usedListings[ino] = [mtimeMs, ctimeMs, entries.map(({ name, type }) => type.charAt(0) + name).join("/")];
      this.hasNewListings = true;
    }
    return entries;
  }

  /** Keeps only the listings that this run used. The write is not atomic: the checksum rejects a torn file. */
  save(): void {
    if (!this.hasNewListings || Object.keys(this.usedListings).length < MIN_DIRECTORY_COUNT) return;
    const json = JSON.stringify(this.usedListings);
    try {
      writeFileSync(this.path, `${computeChecksum(json)}\n${json}`, { mode: 0o600 });
    } catch (error) {
      logDebug(`cannot write ${this.path}`, error);
    }
  }

  private loadListings(): Record<number, CachedListing> {
    if (!statSync(this.path, { throwIfNoEntry: false })) return {};
    try {
      const text = readFileSync(this.path, "utf8");
      const json = text.slice(text.indexOf("\n") + 1);
      return text.startsWith(computeChecksum(json)) ? JSON.parse(json) : {};
    } catch (error) {
      logDebug(`cannot read ${this.path}`, error);
      return {};
    }
  }
}
