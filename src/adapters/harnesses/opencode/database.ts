/** The database of opencode and Kilo. An upgraded file holds the tables of both 1.x and 2.x. */
import type { Database } from "bun:sqlite";
import { type SessionInfo, TITLE_RANK } from "../../../core/session.ts";
import { asObjects, asText, asTime, isObject, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { createPromptState } from "../../formats/prompts.ts";
import { listColumns, queryFingerprint, queryRows, reportBadRecords, requireSchema } from "../../readers/sqlite.ts";
import type { DatabaseFormat, SessionRows, Sink, Source } from "../../types.ts";
import { parseMessage, parseTitle } from "./records.ts";

interface Schema {
  sessionTable: string;
  messageTable: string;
  messageOrder: string;
  partTable: string;
  partOrder: string;
}

type SessionListing = ReturnType<DatabaseFormat["listSessions"]>;

const V1_SCHEMA: Schema = {
  sessionTable: "session",
  messageTable: "message",
  messageOrder: "time_created, id",
  partTable: "part",
  partOrder: "id",
};
const V2_SCHEMA: Schema = {
  sessionTable: "session_v2",
  messageTable: "session_message",
  messageOrder: "seq",
  partTable: "session_part",
  partOrder: "message_id, ordinal",
};
const SCHEMAS = [V2_SCHEMA, V1_SCHEMA];
const SESSION_COLUMNS = ["id", "title", "time_updated"];
const MESSAGE_COLUMNS = ["session_id", "time_updated", "data"];

function listTables(db: Database): Set<string> {
  const rows = queryRows<{ name: string }>(db, "SELECT name FROM sqlite_master WHERE type = 'table'");
  return new Set(rows.map(({ name }) => name));
}

/** 1.x also has an empty `session_message` table, so only the session table identifies a schema. */
function listSchemas(tables: Set<string>): Schema[] {
  return SCHEMAS.filter(({ sessionTable }) => tables.has(sessionTable));
}

/** Late 1.x builds have the 2.x message table without its session table, and can store a session's messages there. */
function hasHybridSchema(tables: Set<string>): boolean {
  return tables.has(V2_SCHEMA.messageTable) && !tables.has(V2_SCHEMA.sessionTable);
}

function readHybridMessages(db: Database, id: string): JsonObject[] {
  const { messageTable, messageOrder } = V2_SCHEMA;
  const order = listColumns(db, messageTable).includes(messageOrder) ? messageOrder : V1_SCHEMA.messageOrder;
  return queryRows(db, `SELECT * FROM ${messageTable} WHERE session_id = ? ORDER BY ${order}`, id);
}

function listSessions(db: Database): SessionListing {
  const tables = listTables(db);
  const schemas = listSchemas(tables);
  if (schemas.length === 0) throw new Error('unknown schema: no table "session" or "session_v2"');
  const sessionsById = new Map<string, SessionListing[number]>();
  for (const schema of schemas) {
    const { sessionTable, messageTable, partTable } = schema;
    requireSchema(db, { [sessionTable]: SESSION_COLUMNS, [messageTable]: MESSAGE_COLUMNS });
    if (schema === V1_SCHEMA || tables.has(partTable)) requireSchema(db, { [partTable]: ["message_id", "data"] });
    for (const row of queryRows(db, `SELECT ${SESSION_COLUMNS} FROM ${sessionTable}`)) {
      const id = String(row.id);
      const v2Session = sessionsById.get(id);
      sessionsById.set(id, {
        id,
        rowFingerprint: `${v2Session?.rowFingerprint ?? ""} ${row.time_updated} ${row.title}`,
        updated: Math.max(asTime(row.time_updated) ?? 0, v2Session?.updated ?? 0),
      });
    }
  }
  return [...sessionsById.values()];
}

/** Returns the SQL condition that selects the parts of the session whose ID is bound to it. */
function buildPartCondition(db: Database, { messageTable, partTable }: Schema): string {
  return listColumns(db, partTable).includes("session_id")
    ? "session_id = ?"
    : `message_id IN (SELECT id FROM ${messageTable} WHERE session_id = ?)`;
}

/** Rows are updated while a reply streams, and an undo deletes some. */
function getFingerprint(db: Database, id: string): string {
  const tables = listTables(db);
  const queryTotals = (table: string, condition: string): string => {
    const changeIndicator = listColumns(db, table).includes("time_updated") ? "time_updated" : "length(data)";
    return queryFingerprint(db, `SELECT count(*), total(${changeIndicator}) FROM ${table} WHERE ${condition}`, id);
  };
  const totals = listSchemas(tables).map((schema) => [
    queryTotals(schema.messageTable, "session_id = ?"),
    tables.has(schema.partTable) && queryTotals(schema.partTable, buildPartCondition(db, schema)),
  ]);
  if (hasHybridSchema(tables)) totals.push([queryTotals(V2_SCHEMA.messageTable, "session_id = ?")]);
  return totals.join(" ");
}

function readRows(db: Database, id: string): SessionRows {
  const tables = listTables(db);
  const rows: SessionRows = {};
  let latestUpdate = Number.NEGATIVE_INFINITY;
  for (const schema of listSchemas(tables)) {
    const { sessionTable, messageTable, messageOrder, partTable, partOrder } = schema;
    const [sessionRow] = queryRows(db, `SELECT * FROM ${sessionTable} WHERE id = ?`, id);
    // After an upgrade the 1.x rows are stale, unless 1.x has updated them since.
    if (!sessionRow || Number(sessionRow.time_updated) <= latestUpdate) continue;
    latestUpdate = Number(sessionRow.time_updated);
    rows[sessionTable] = [sessionRow];
    rows[messageTable] = queryRows(
      db,
      `SELECT * FROM ${messageTable} WHERE session_id = ? ORDER BY ${messageOrder}`,
      id,
    );
    if (rows[messageTable].length === 0 && hasHybridSchema(tables)) rows[messageTable] = readHybridMessages(db, id);
    if (!tables.has(partTable)) continue;
    const condition = buildPartCondition(db, schema);
    rows[partTable] = queryRows(db, `SELECT * FROM ${partTable} WHERE ${condition} ORDER BY ${partOrder}`, id);
  }
  return rows;
}

function buildSessionInfo(row: JsonObject): SessionInfo {
  return {
    id: String(row.id),
    parent: asText(row.parent_id),
    project: asText(row.directory),
    title: parseTitle(row.title),
    // Overrides the stale title in the JSON files of an imported session.
    titleRank: TITLE_RANK.generated,
    started: asTime(row.time_created),
    updated: asTime(row.time_updated),
  };
}

function parseRows(rows: SessionRows, _source: Source, sink: Sink): void {
  let badRecordCount = 0;
  const parseData = (row: JsonObject): JsonObject | undefined => {
    const data = tryParseJson(row.data);
    if (isObject(data)) return data;
    badRecordCount++;
    return undefined;
  };
  for (const { sessionTable, messageTable, partTable } of SCHEMAS) {
    const sessionRow = rows[sessionTable]?.[0];
    if (!sessionRow) continue;
    const session = buildSessionInfo(sessionRow);
    sink.selectSession(session);
    const promptState = createPromptState(session);
    const partRowsByMessage = Map.groupBy(rows[partTable] ?? [], (row) => row.message_id);
    for (const row of rows[messageTable] ?? []) {
      const data = parseData(row);
      if (!data) continue;
      const parts = [...asObjects(partRowsByMessage.get(row.id)?.map(parseData)), ...asObjects(data.content)];
      parseMessage(
        { id: String(row.id), type: row.type, time: asTime(row.time_created), data, parts },
        promptState,
        sink,
      );
    }
  }
  reportBadRecords(sink, badRecordCount);
}

export const opencodeDatabaseFormat: DatabaseFormat = { listSessions, getFingerprint, readRows, parseRows };
