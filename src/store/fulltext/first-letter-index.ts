/**
 * One uint32 for each conversation doc, with a bit for each letter that starts one of its terms. To match a one-letter
 * prefix, FTS5 would merge the posting lists of a tenth of all terms.
 */
import { assertChecksum, computeChecksum } from "../corruption.ts";
import type { Store } from "../database.ts";
import type { DocId } from "../ids.ts";

type BitmapRow = [firstDocId: DocId, bits: Uint8Array, checksum: number];

/** The last row is extended while it is shorter than this. */
const MAX_APPENDABLE_ROW_BYTES = 4000;

function queryVerifiedRows(store: Store, clause: string, ...values: number[]): BitmapRow[] {
  const rows = store.queryTuples<BitmapRow>(`SELECT id, bits, checksum FROM first_letter_bitmaps ${clause}`, ...values);
  for (const [rowId, bits, checksum] of rows) assertChecksum(bits, checksum, "first_letter_bitmaps", rowId);
  return rows;
}

export function addFirstLetterBitmaps(store: Store, firstDocId: DocId, bitmaps: Uint32Array): void {
  const appendableRowClause = `WHERE id = (SELECT max(id) FROM first_letter_bitmaps)
    AND id + length(bits) / 4 = ? AND length(bits) < ${MAX_APPENDABLE_ROW_BYTES}`;
  const [lastRow] = queryVerifiedRows(store, appendableRowClause, firstDocId);
  const [rowId, storedBits] = lastRow ?? [firstDocId, new Uint8Array(0)];
  const bits = Buffer.concat([storedBits, new Uint8Array(bitmaps.buffer)]);
  store.run("INSERT OR REPLACE INTO first_letter_bitmaps VALUES (?, ?, ?)", rowId, bits, computeChecksum(bits));
}

/** Returns doc IDs in ascending order. `letterIndex` is 0 for "a" and 25 for "z". */
export function findDocsByFirstLetter(store: Store, letterIndex: number): Uint32Array {
  const rows = queryVerifiedRows(store, "ORDER BY id");
  const docIds = new Uint32Array(rows.reduce((sum, [, bits]) => sum + bits.length / 4, 0));
  let docCount = 0;
  for (const [firstDocId, bits] of rows) {
    const bitmaps = new Uint32Array(bits.buffer, bits.byteOffset, bits.length / 4);
    for (let index = 0; index < bitmaps.length; index++) {
      if (((bitmaps[index] as number) >> letterIndex) & 1) docIds[docCount++] = firstDocId + index;
    }
  }
  return docIds.subarray(0, docCount);
}
