/** The word lists for spelling correction. Each row holds Latin-1 words, with a space before and after each. */
import { assertChecksum, computeChecksum } from "../corruption.ts";
import type { Store } from "../database.ts";
import { PARTITION_NAMES, type Partition } from "../schema.ts";
import { releaseBuffer } from "./buffers.ts";

const MAX_ROW_BYTES = 32 * 1024;
/** Additions below this length, as from one new turn, are deduplicated against the last row. */
const MAX_DEDUPLICATED_BYTES = 4096;

const getTableName = (partition: Partition): string => `${PARTITION_NAMES[partition]}_vocabulary`;

function readRow(store: Store, table: string, rowId: number): Buffer | undefined {
  const [row] = store.queryTuples<[Uint8Array, number]>(`SELECT words, checksum FROM ${table} WHERE id = ?`, rowId);
  if (!row) return undefined;
  const [words, checksum] = row;
  assertChecksum(words, checksum, table, rowId);
  return Buffer.from(words.buffer, words.byteOffset, words.length);
}

/** Appends the space-separated `words` to the last row, and then to new rows. */
export function addVocabulary(store: Store, partition: Partition, words: string): void {
  if (!words) return;
  const table = getTableName(partition);
  const lastRowId = store.queryValue<number>(`SELECT max(id) FROM ${table}`) ?? 0;
  const lastRowText = readRow(store, table, lastRowId)?.toString("latin1") ?? " ";
  let newWords = [...new Set(words.trimEnd().split(" "))];
  if (words.length < MAX_DEDUPLICATED_BYTES) newWords = newWords.filter((word) => !lastRowText.includes(` ${word} `));
  if (newWords.length === 0) return;

  const text = `${lastRowText}${newWords.join(" ")} `;
  for (let start = 0, rowId = lastRowId; start < text.length - 1; rowId++) {
    const end = text.lastIndexOf(" ", start + MAX_ROW_BYTES);
    const data = Buffer.from(text.slice(start, end + 1), "latin1");
    store.run(`INSERT OR REPLACE INTO ${table} VALUES (?, ?, ?)`, rowId, data, computeChecksum(data));
    start = end;
  }
}

/** Each buffer is freed when the next one is requested. */
export function* readVocabularyRows(store: Store, partition: Partition): Generator<Buffer> {
  const table = getTableName(partition);
  for (const rowId of store.queryColumn<number>(`SELECT id FROM ${table}`)) {
    const words = readRow(store, table, rowId);
    if (!words) continue;
    yield words;
    releaseBuffer(words);
  }
}
