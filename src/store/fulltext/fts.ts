/** The full-text tables. They are derived from the stored blocks, and can be rebuilt from them. */
import type { Store } from "../database.ts";
import type { DocId } from "../ids.ts";
import { CONVERSATION, PARTITION_NAMES, PARTITIONS, type Partition } from "../schema.ts";
import { releaseBuffer } from "./buffers.ts";
import { addFirstLetterBitmaps, findDocsByFirstLetter } from "./first-letter-index.ts";
import { runFtsCommand } from "./segments.ts";

/** Text that is ready for FTS5, for consecutive docs. */
export interface PreparedText {
  firstDocId: DocId;
  texts: string[];
  /** New words for spelling correction, each followed by a space. */
  vocabulary: string;
  /** Only for the conversation partition. */
  firstLetterBitmaps?: Uint32Array;
}

const COMMA = 44;
const DIGIT_ZERO = 48;
const LETTER_A = 97;
const ONE_LETTER_PREFIX = /^"[a-z]"\*$/;

export function insertFullText(store: Store, partition: Partition, prepared: PreparedText): void {
  const { firstDocId, texts, firstLetterBitmaps } = prepared;
  const sql = `INSERT INTO ${PARTITION_NAMES[partition]}_fts (rowid, text) VALUES (?, ?)`;
  for (const [index, text] of texts.entries()) {
    if (text) store.run(sql, firstDocId + index, text);
  }
  if (firstLetterBitmaps) addFirstLetterBitmaps(store, firstDocId, firstLetterBitmaps);
}

export function markIndexed(store: Store, partition: Partition, indexedCount: number): void {
  store.run("UPDATE partitions SET indexed_count = ? WHERE id = ?", indexedCount, partition);
}

function parseCommaSeparatedIntegers(digits: Uint8Array, output: Uint32Array): void {
  for (let offset = 0, outputIndex = 0; offset < digits.length; offset++) {
    let value = 0;
    for (; offset < digits.length && digits[offset] !== COMMA; offset++) {
      value = (value * 10 + (digits[offset] as number) - DIGIT_ZERO) | 0;
    }
    output[outputIndex++] = value;
  }
}

/** Returns the IDs of the docs that match an FTS5 expression, in ascending order. */
export function findMatchingDocs(store: Store, partition: Partition, expression: string): Uint32Array {
  if (partition === CONVERSATION && ONE_LETTER_PREFIX.test(expression)) {
    return findDocsByFirstLetter(store, expression.charCodeAt(1) - LETTER_A);
  }
  const table = `${PARTITION_NAMES[partition]}_fts`;
  // One concatenated value is much faster to fetch than one row for each doc.
  const sql = `SELECT count(*), CAST(group_concat(rowid) AS BLOB) FROM ${table} WHERE ${table} MATCH ?`;
  const [docCount, digits] = store.queryTuples<[number, unknown]>(sql, expression)[0] ?? [];
  const docIds = new Uint32Array(Number(docCount));
  // Parsed in place: a string and a JSON array would be most of a large search's memory.
  if (digits instanceof Uint8Array) {
    parseCommaSeparatedIntegers(digits, docIds);
    releaseBuffer(digits);
  }
  return docIds;
}

/** Empties everything that is derived from the blocks. The next refresh rebuilds it. */
export function clearFullTextIndex(store: Store): void {
  store.run("DELETE FROM first_letter_bitmaps");
  for (const partition of PARTITIONS) {
    runFtsCommand(store, partition, "delete-all");
    store.run(`DELETE FROM ${PARTITION_NAMES[partition]}_vocabulary`);
    markIndexed(store, partition, 0);
  }
}
