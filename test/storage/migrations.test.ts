import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { chmodSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { listCommands } from "../../src/store/commands.ts";
import { openInMemoryStore, openStore } from "../../src/store/database.ts";
import { listFileAccesses } from "../../src/store/files.ts";
import { findSessionsByRefOrId, listBranches } from "../../src/store/sessions.ts";
import { SessionReader } from "../../src/store/turns/session-reader.ts";
import { writeClaudeSession } from "../support/claude.ts";
import { updateDatabase } from "../support/database.ts";
import { unpackFormatSample } from "../support/format-samples.ts";
import {
  buildTestEnv,
  countHits,
  createTempDirectoryFactory,
  getNonRootOptions,
  readTurns,
  runHark,
  runHarkJson,
  waitForBackgroundExit,
} from "../support/hark.ts";
import { getIndexPath, listFiles, readAllTurns } from "../support/storage.ts";

const createHome = createTempDirectoryFactory();
const createFormat1Home = () => unpackFormatSample(createHome(), 1);
const executeSql = (home: string, sql: string) => updateDatabase(home, ".hark/index.sqlite", (_, db) => db.run(sql));

function queryIndex(home: string, sql: string) {
  using db = new Database(getIndexPath(home));
  return db.query(sql).values();
}

const readFormatVersion = (home: string) => queryIndex(home, "PRAGMA user_version")[0][0];

test("a cursor written by another adapter version is discarded, and no turn is skipped or duplicated", async () => {
  const home = createHome();
  const session = writeClaudeSession(home, { steps: [{ user: "first prompt" }] });
  await runHarkJson(home, []);
  executeSql(home, "UPDATE sources SET version = 0, cursor = json_set(cursor, '$.state', json('{}'))");
  session.append({ cmd: "ls", output: "walrus" });
  expect(await countHits(home, ["walrus", "--tool"])).toBe(1);
  expect(await countHits(home, ["first prompt"])).toBe(1);
  expect(queryIndex(home, "SELECT version > 0, problems FROM sources")).toEqual([[1, null]]);
});

test("an index with an unknown lower format version is not reported as newer", async () => {
  const home = createHome();
  await runHarkJson(home, []);
  executeSql(home, "PRAGMA user_version = -1");
  const { code, stderr } = await runHark(home, ["walrus"]);
  expect(code).toBe(3);
  expect(stderr).toContain("format -1, which no release of hark wrote");
});

test("a migrated index has the tables, columns and indexes of a new one", async () => {
  const describeSchema = (store) =>
    store.queryTuples(`SELECT m.type, m.name, c.cid, c.name, c.type, c."notnull", c.dflt_value, c.pk
      FROM sqlite_master AS m LEFT JOIN pragma_table_info(m.name) AS c ORDER BY m.name, c.cid`);
  using migrated = openStore(getIndexPath(await createFormat1Home()));
  using created = openInMemoryStore();
  expect(describeSchema(migrated)).toEqual(describeSchema(created));
});

test("the migration derives times, commands, file accesses and branches from the stored turns", async () => {
  using store = openStore(getIndexPath(await createFormat1Home()));
  const [{ id }] = findSessionsByRefOrId(store, "a11ce001", "exact");
  expect(new SessionReader(store, id).getTime(2)).toBe(Date.parse("2026-01-05T12:00:01Z"));
  expect(listCommands(store, id)).toMatchObject([{ turn: 3, status: null }]);
  expect(listFileAccesses(store, id)).toEqual([{ turn: 5, operation: "changed", path: "kiln.ts" }]);
  expect(listBranches(store, id)).toEqual(["main"]);
});

test("the migration keeps the index identity and the blocks, to which vectors refer", async () => {
  const home = await createFormat1Home();
  const expected = queryIndex(home, "SELECT o.id, b.* FROM origin AS o, talk_blocks AS b");
  openStore(getIndexPath(home)).close();
  expect(queryIndex(home, "SELECT o.id, b.* FROM index_identity AS o, conversation_blocks AS b")).toEqual(expected);
});

test("parallel first uses migrate once, and each gets the complete result", async () => {
  const home = await createFormat1Home();
  const hitCounts = await Promise.all([1, 2, 3, 4, 5, 6].map(() => countHits(home, ["damper", "--everything"])));
  expect(hitCounts).toEqual([2, 2, 2, 2, 2, 2]);
  await waitForBackgroundExit(home);
  expect(await runHarkJson(home, ["--verify"])).toMatchObject({ ok: true, notes: [] });
});

/** Opens the index, and kills itself at the first write whose SQL contains the given text. */
const KILLED_MIGRATION_SCRIPT = `
  const [indexPath, sqlFragment] = process.argv.slice(1);
  const { Store, openStore } = await import(${JSON.stringify(join(import.meta.dir, "../../src/store/database.ts"))});
  const { run } = Store.prototype;
  Store.prototype.run = function (sql, ...values) {
    // A cache of one page spills the open transaction into the WAL.
    this.db.run("PRAGMA cache_size = 1");
    if (sql.includes(sqlFragment)) process.kill(process.pid, "SIGKILL");
    return run.call(this, sql, ...values);
  };
  openStore(indexPath);`;

test.each(["SET checksum", "INTO commands", "UPDATE sources"])(
  "a migration that is killed at %j leaves format 1, which the next call migrates",
  async (sqlFragment) => {
    const home = await createFormat1Home();
    const argv = [process.execPath, "-e", KILLED_MIGRATION_SCRIPT, getIndexPath(home), sqlFragment];
    expect(Bun.spawnSync(argv, { env: buildTestEnv(home), cwd: home }).signalCode).toBe("SIGKILL");
    expect(readFormatVersion(home)).toBe(1);
    expect(await runHarkJson(home, ["--verify"])).toMatchObject({ ok: true });
    expect(await readTurns(home, "b0b00002")).toEqual([{ turn: 1, role: "user", text: "Only the index has this" }]);
    await waitForBackgroundExit(home);
  },
);

test("a read-only format 1 index is searched through a temporary copy, and stays unchanged", async () => {
  const home = await createFormat1Home();
  const tempDirectory = join(home, "tmp");
  mkdirSync(tempDirectory);
  const options = { ...getNonRootOptions(home), env: { TMPDIR: tempDirectory } };
  const originalBytes = readFileSync(getIndexPath(home));
  chmodSync(getIndexPath(home), 0o400);
  chmodSync(join(home, ".hark"), 0o500);
  try {
    const result = await runHarkJson(home, ["damper", "--everything"], options);
    expect(result).toMatchObject({ total: { hits: 2 }, notes: [expect.stringContaining("read-only")] });
    expect(readFileSync(getIndexPath(home)).equals(originalBytes)).toBe(true);
    expect(readdirSync(tempDirectory)).toEqual([]);
  } finally {
    chmodSync(join(home, ".hark"), 0o700);
  }
});

test.each([
  ["a zeroed turn table", "UPDATE ledgers SET data = zeroblob(length(data))"],
  ["a zeroed doc table", "UPDATE docs SET data = zeroblob(length(data))"],
])("a format 1 index with %s is recovered instead of migrated, and loses no turn", async (_, sql) => {
  const intactHome = await createFormat1Home();
  const expectedTurns = await readAllTurns(intactHome);
  const home = await createFormat1Home();
  executeSql(home, sql);
  expect((await runHarkJson(home, ["damper"])).notes).toEqual([expect.stringMatching(/rebuilt; the corrupt file/)]);
  await waitForBackgroundExit(home);
  expect(await readAllTurns(home)).toEqual(expectedTurns);
  expect(listFiles(join(home, ".hark")).filter((path) => /\.damaged-\d+$/.test(path))).toHaveLength(1);
  await waitForBackgroundExit(intactHome);
});

test("after a migration, the background process fills the new fields from the archive", async () => {
  const home = await createFormat1Home();
  expect(await runHarkJson(home, ["damper"])).toMatchObject({ complete: true, notes: [] });
  await waitForBackgroundExit(home);
  expect(queryIndex(home, "SELECT turn, output_turn FROM commands")).toEqual([[3, 4]]);
  expect(queryIndex(home, "SELECT count(*) FROM sources WHERE version = 0")).toEqual([[0]]);
});

test("a search does not read outdated sources, and a maintenance pass does", async () => {
  const home = createHome();
  writeClaudeSession(home, { steps: [{ user: "walrus" }, { cmd: "make", output: "done" }] });
  await runHarkJson(home, []);
  executeSql(home, "UPDATE sources SET version = 0, cursor = NULL; UPDATE commands SET output_turn = NULL");
  expect(await runHarkJson(home, ["walrus"])).toMatchObject({ complete: true, notes: [], total: { hits: 1 } });
  expect(queryIndex(home, "SELECT output_turn FROM commands")).toEqual([[null]]);
  // `read` counts the sources of the backlog, which a concurrent search would wait for.
  expect(await runHarkJson(home, ["--maintain"])).toMatchObject({ complete: true, read: 0 });
  expect(queryIndex(home, "SELECT output_turn, turn_count FROM commands, sessions")).toEqual([[3, 3]]);
});
