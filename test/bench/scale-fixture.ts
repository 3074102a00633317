/** Scales any adapter's fixture, by copying every file and database row that names a session under new session IDs. */
import { Database, type SQLQueryBindings } from "bun:sqlite";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadFixture, writeTestFile } from "../support/fixture.ts";
import { globFiles } from "./transcripts.ts";

type Row = Record<string, SQLQueryBindings>;
/** Replaces each session ID in `text` with that of one copy. The length stays the same, so binary formats stay valid. */
type IdReplacer = (text: string, copyNumber: number) => string;

const UUID_PREFIX = /^[0-9a-f]{8}(?=-)/;
const SUFFIX_CHARS = 6;
const SQLITE_HEADER = "SQLite format 3";
/** Larger than any integer key in a fixture. */
const INTEGER_KEY_STRIDE = 10_000;

function createIdReplacer(ids: string[]): IdReplacer {
  // Some harnesses also name files by an ID without its dashes.
  const idIndexesBySpelling = new Map(
    ids.flatMap((id, index) => [id, id.replaceAll("-", "")].map((spelling) => [spelling, index])),
  );
  const spellings = [...idIndexesBySpelling.keys()].sort((first, second) => second.length - first.length);
  const pattern = new RegExp(spellings.map(RegExp.escape).join("|"), "g");
  return (text, copyNumber) =>
    text.replace(pattern, (spelling) => {
      const idIndex = idIndexesBySpelling.get(spelling) ?? 0;
      const serialNumber = (copyNumber * ids.length + idIndex).toString(16).padStart(SUFFIX_CHARS, "0");
      // A ref is the start of a UUID, which must therefore differ too.
      const prefix = UUID_PREFIX.test(ids[idIndex] ?? "")
        ? Bun.hash.crc32(serialNumber).toString(16).padStart(8, "0")
        : "";
      return prefix + spelling.slice(prefix.length, -SUFFIX_CHARS) + serialNumber;
    });
}

function copyRows(path: string, copyCount: number, replaceIds: IdReplacer): void {
  using db = new Database(path);
  const namesSession = (value: unknown) => typeof value === "string" && replaceIds(value, 1) !== value;
  const tables = db
    .query<{ name: string }, []>("SELECT name FROM sqlite_master WHERE type = 'table'")
    .all()
    .map(({ name }) => ({
      name,
      keyColumns: db.query("SELECT name FROM pragma_table_info(?) WHERE pk").values(name).flat(),
      rows: db
        .query<Row, []>(`SELECT * FROM "${name}"`)
        .all()
        .filter((row) => Object.values(row).some(namesSession)),
    }));
  // The keys of other rows, such as messages, change wherever they appear.
  const otherKeys = new Set<unknown>(
    tables.flatMap(({ keyColumns, rows }) =>
      keyColumns.length === 1 ? rows.map((row) => row[String(keyColumns[0])]) : [],
    ),
  );
  const copyValue = (value: SQLQueryBindings, isKey: boolean, copyNumber: number): SQLQueryBindings => {
    if (typeof value === "number" && isKey) return value + copyNumber * INTEGER_KEY_STRIDE;
    if (typeof value !== "string") return value;
    const copy = replaceIds(value, copyNumber);
    return copy === value && otherKeys.has(value) ? `${value}-${copyNumber}` : copy;
  };
  db.run("BEGIN");
  for (const { name, keyColumns, rows } of tables) {
    for (let copyNumber = 1; copyNumber < copyCount; copyNumber++) {
      for (const row of rows) {
        const values = Object.entries(row).map(([column, value]) =>
          copyValue(value, keyColumns.includes(column), copyNumber),
        );
        db.query(`INSERT OR IGNORE INTO "${name}" VALUES (${values.map(() => "?")})`).run(...values);
      }
    }
  }
  db.run("COMMIT");
}

function copyFile(home: string, path: string, copyCount: number, replaceIds: IdReplacer): void {
  const [decode, encode] = /\.zstd?(?:$|\.)/.test(path)
    ? [Bun.zstdDecompressSync, Bun.zstdCompressSync]
    : path.endsWith(".gz")
      ? [Bun.gunzipSync, Bun.gzipSync]
      : [];
  const bytes = readFileSync(join(home, path));
  const text = Buffer.from(decode?.(bytes) ?? bytes).toString("latin1");
  for (let copyNumber = 1; copyNumber < copyCount; copyNumber++) {
    const content = Buffer.from(replaceIds(text, copyNumber), "latin1");
    writeTestFile(home, replaceIds(path, copyNumber), encode?.(content) ?? content);
  }
}

export async function writeScaledFixture(harness: string, home: string, sessionCount: number): Promise<void> {
  const fixture = await loadFixture(harness);
  fixture.write(home);
  const ids = fixture.sessions.map(({ id }) => id).filter((id) => id.length > SUFFIX_CHARS);
  const replaceIds = createIdReplacer(ids);
  const copyCount = Math.ceil(sessionCount / ids.length);
  for (const path of globFiles(home, "**")) {
    if (replaceIds(path, 1) !== path) copyFile(home, path, copyCount, replaceIds);
    else if ((await Bun.file(join(home, path)).slice(0, SQLITE_HEADER.length).text()) === SQLITE_HEADER)
      copyRows(join(home, path), copyCount, replaceIds);
  }
}
