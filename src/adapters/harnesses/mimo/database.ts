/** What MiMo Code adds to opencode's schema: imported sessions, internal sessions, and subagents inside a session. */
import type { Database } from "bun:sqlite";
import { listColumns, queryRows } from "../../readers/sqlite.ts";
import type { DatabaseFormat, SessionRows } from "../../types.ts";
import { opencodeDatabaseFormat } from "../opencode/database.ts";

const MAIN_AGENT = "main";
const IMPORT_TABLES = ["external_import", "claude_import"];
const INTERNAL_TITLE = /^(?:checkpoint-writer: |Auto Dream$|Auto Distill$)/;

/** The import tables have no index on `session_id`, so they are read once per connection. */
const importedIdsByConnection = new WeakMap<Database, Set<unknown>>();

/** MiMo Code copies other harnesses' sessions when it starts. hark reads the originals, which may have been forgotten. */
function getImportedMessageIds(db: Database): Set<unknown> {
  let importedIds = importedIdsByConnection.get(db);
  if (!importedIds) {
    const rows = IMPORT_TABLES.filter((table) => listColumns(db, table).includes("message_ids")).flatMap((table) =>
      queryRows(db, `SELECT value FROM ${table}, json_each(message_ids)`),
    );
    importedIds = new Set(rows.map(({ value }) => value));
    importedIdsByConnection.set(db, importedIds);
  }
  return importedIds;
}

function readRows(db: Database, id: string): SessionRows {
  const { session = [], message = [], part = [] } = opencodeDatabaseFormat.readRows(db, id);
  const importedIds = getImportedMessageIds(db);
  const ownMessages = message.filter((row) => !importedIds.has(row.id));
  if (ownMessages.length === 0 || INTERNAL_TITLE.test(String(session[0]?.title))) return {};
  return { session, message: ownMessages, part: part.filter((row) => !importedIds.has(row.message_id)) };
}

export const mimoDatabaseFormat: DatabaseFormat = {
  ...opencodeDatabaseFormat,
  readRows,
  parseRows({ session = [], message = [], part = [] }, source, sink) {
    const [sessionRow] = session;
    if (!sessionRow) return;
    const messagesByAgent = Map.groupBy(message, (row) => String(row.agent_id ?? MAIN_AGENT));
    const partsByMessage = Map.groupBy(part, (row) => row.message_id);
    const parseAgent = (agentId: string, agentRow: typeof sessionRow): void => {
      const messages = messagesByAgent.get(agentId) ?? [];
      const parts = messages.flatMap(({ id }) => partsByMessage.get(id) ?? []);
      opencodeDatabaseFormat.parseRows({ session: [agentRow], message: messages, part: parts }, source, sink);
    };
    const { id, directory } = sessionRow;
    for (const agentId of messagesByAgent.keys()) {
      if (agentId !== MAIN_AGENT) parseAgent(agentId, { id: `${id}:${agentId}`, parent_id: id, directory });
    }
    // Last, because the database reader tracks the session that was selected last.
    parseAgent(MAIN_AGENT, sessionRow);
  },
};
