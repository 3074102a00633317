import type { SqliteConnection } from "../../lib/sqlite-connection.ts";
import { assertChecksum, computeChecksum, createCorruptionError } from "../corruption.ts";

const PAGE_BITS = 12;
/** Elements in each page. */
export const PAGE_LENGTH = 1 << PAGE_BITS;
/** An array's pages have the row IDs from `arrayId * PAGES_PER_ARRAY` on. */
export const PAGES_PER_ARRAY = 2 ** 20;

export type ArrayTable = "doc_tables" | "turn_tables";

/** A long uint32 array, stored in checksummed rows of 16 KB that are loaded on demand: far cheaper than a row each. */
export class PagedUint32Array {
  private readonly pages: (Uint32Array | undefined)[];
  private readonly dirtyPageIndexes = new Set<number>();

  constructor(
    private readonly store: SqliteConnection,
    private readonly table: ArrayTable,
    private readonly arrayId: number,
    public length: number,
  ) {
    this.pages = new Array(Math.ceil(length / PAGE_LENGTH)).fill(undefined);
  }

  /** Returns the page that holds the element at `index`. */
  getPage(index: number): Uint32Array {
    return this.pages[index >>> PAGE_BITS] ?? this.loadPage(index >>> PAGE_BITS);
  }

  get(index: number): number {
    return this.getPage(index)[index & (PAGE_LENGTH - 1)] as number;
  }

  /** Returns the elements at `indexes`. For a long ascending list, this is many times faster than `get` in a loop. */
  getMany(indexes: Uint32Array): Uint32Array {
    const values = new Uint32Array(indexes.length);
    for (let position = 0; position < indexes.length; ) {
      const pageIndex = (indexes[position] as number) >>> PAGE_BITS;
      const page: Uint32Array = this.getPage(pageIndex << PAGE_BITS);
      for (; position < indexes.length; position++) {
        const index = indexes[position] as number;
        if (index >>> PAGE_BITS !== pageIndex) break;
        values[position] = page[index & (PAGE_LENGTH - 1)] as number;
      }
    }
    return values;
  }

  /** `index` may equal `length`, which appends. */
  set(index: number, value: number): void {
    const pageIndex = index >>> PAGE_BITS;
    const offset = index & (PAGE_LENGTH - 1);
    let page = this.getPageLength(pageIndex) > 0 ? this.getPage(index) : new Uint32Array(0);
    if (offset >= page.length) {
      const grownPage = new Uint32Array(Math.min(PAGE_LENGTH, 4 * offset + 256));
      grownPage.set(page);
      page = grownPage;
      this.pages[pageIndex] = page;
    }
    page[offset] = value;
    this.dirtyPageIndexes.add(pageIndex);
    if (index === this.length) this.length++;
  }

  save(): void {
    for (const pageIndex of this.dirtyPageIndexes) {
      const { buffer, byteOffset } = this.getPage(pageIndex * PAGE_LENGTH);
      const data = new Uint8Array(buffer, byteOffset, 4 * this.getPageLength(pageIndex));
      const sql = `INSERT OR REPLACE INTO ${this.table} VALUES (?, ?, ?)`;
      this.store.run(sql, this.getRowId(pageIndex), data, computeChecksum(data));
    }
    this.dirtyPageIndexes.clear();
  }

  private getRowId(pageIndex: number): number {
    return this.arrayId * PAGES_PER_ARRAY + pageIndex;
  }

  private getPageLength(pageIndex: number): number {
    return Math.max(0, Math.min(PAGE_LENGTH, this.length - pageIndex * PAGE_LENGTH));
  }

  private loadPage(pageIndex: number): Uint32Array {
    const rowId = this.getRowId(pageIndex);
    const sql = `SELECT data, checksum FROM ${this.table} WHERE id = ?`;
    const [data, checksum] = this.store.queryTuples<[Uint8Array, number]>(sql, rowId)[0] ?? [];
    const expectedBytes = 4 * this.getPageLength(pageIndex);
    if (data?.length !== expectedBytes) {
      const detail = `row ${rowId} of ${this.table} has ${data?.length ?? 0} bytes, expected ${expectedBytes}`;
      throw createCorruptionError(detail);
    }
    assertChecksum(data, checksum, this.table, rowId);
    const page = new Uint32Array(data.buffer, data.byteOffset, data.length / 4);
    this.pages[pageIndex] = page;
    return page;
  }
}
