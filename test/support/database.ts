import { Database, type SQLQueryBindings } from "bun:sqlite";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";

export type InsertRow = (table: string, row: Record<string, unknown>) => void;

const toSqlValue = (value: unknown) =>
  (typeof value === "object" && value !== null && !(value instanceof Uint8Array)
    ? JSON.stringify(value)
    : (value ?? null)) as SQLQueryBindings;

/** Creates or updates the WAL database at `path` below `home` in one transaction. Objects are stored as JSON. */
export function updateDatabase(home: string, path: string, callback: (insert: InsertRow, db: Database) => void) {
  const file = join(home, path);
  mkdirSync(dirname(file), { recursive: true });
  using db = new Database(file);
  db.run("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF");
  const insert: InsertRow = (table, row) => {
    const columns = Object.keys(row);
    db.run(
      `INSERT OR REPLACE INTO ${table} (${columns}) VALUES (${columns.map(() => "?")})`,
      Object.values(row).map(toSqlValue),
    );
  };
  db.transaction(() => callback(insert, db))();
}
