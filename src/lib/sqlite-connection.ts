/** A SQLite connection with cached statements, typed queries and transaction helpers. */
import type { Database, SQLQueryBindings, Statement } from "bun:sqlite";

/** A SQL predicate that tests a column against a list bound as a JSON array. */
export const IN_JSON_ARRAY = "IN (SELECT value FROM json_each(?))";

export class SqliteConnection {
  private readonly statements = new Map<string, Statement>();

  constructor(readonly db: Database) {}

  private getStatement(sql: string): Statement {
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = this.db.prepare(sql);
      this.statements.set(sql, statement);
    }
    return statement;
  }

  /** Returns the number of changed rows. */
  run(sql: string, ...values: SQLQueryBindings[]): number {
    return this.getStatement(sql).run(...values).changes;
  }

  /** Returns the new row's ID. RETURNING would open a savepoint, and each savepoint makes FTS5 flush a segment. */
  insert(sql: string, ...values: SQLQueryBindings[]): number {
    return Number(this.getStatement(sql).run(...values).lastInsertRowid);
  }

  queryRow<Row>(sql: string, ...values: SQLQueryBindings[]): Row | undefined {
    return (this.getStatement(sql).get(...values) as Row | null) ?? undefined;
  }

  queryRows<Row>(sql: string, ...values: SQLQueryBindings[]): Row[] {
    return this.getStatement(sql).all(...values) as Row[];
  }

  queryTuples<Tuple>(sql: string, ...values: SQLQueryBindings[]): Tuple[] {
    return this.getStatement(sql).values(...values) as Tuple[];
  }

  queryColumn<Value>(sql: string, ...values: SQLQueryBindings[]): Value[] {
    return this.queryTuples<[Value]>(sql, ...values).map(([value]) => value);
  }

  queryValue<Value>(sql: string, ...values: SQLQueryBindings[]): Value | undefined {
    return this.queryTuples<[Value | null]>(sql, ...values)[0]?.[0] ?? undefined;
  }

  /** Runs `read` in one read transaction, so that commits of other processes are invisible to it. */
  withSnapshot<Result>(read: () => Result): Result {
    if (this.db.inTransaction) return read();
    this.db.run("BEGIN");
    try {
      return read();
    } finally {
      this.rollBack();
    }
  }

  async withAsyncSnapshot<Result>(read: () => Promise<Result>): Promise<Result> {
    if (this.db.inTransaction) return read();
    this.db.run("BEGIN");
    return read().finally(() => this.rollBack());
  }

  /** Runs `write` in one immediate transaction, which is rolled back if `write` throws. */
  withTransaction<Result>(write: () => Result): Result {
    return this.db.transaction(write).immediate();
  }

  rollBack(): void {
    if (this.db.inTransaction) this.db.run("ROLLBACK");
  }

  close(): void {
    for (const statement of this.statements.values()) statement.finalize();
    this.statements.clear();
    this.db.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
