/** The reader of each kind of source. */

import { basename } from "node:path";
import { asObject, asObjects, asText, asTime } from "../../../lib/json.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import { createDatabaseReader } from "../../readers/sqlite.ts";
import { buildLegacyIdentity, gooseDatabaseFormat } from "./database.ts";
import { type GooseParserState, parseMessage } from "./records.ts";

interface LegacyFileState extends GooseParserState {
  header?: { project?: string; title?: string };
  sessionEmitted?: boolean;
}

export const readDatabase = createDatabaseReader(gooseDatabaseFormat);

export const readLegacyFile = createJsonlReader<LegacyFileState>({
  createState: () => ({ pendingCalls: [] }),
  parseRecord(record, state, sink, { path }) {
    const { role } = record;
    if (role === undefined) {
      state.header ??= { project: asText(record.working_dir), title: asText(record.description) };
      return;
    }
    const time = asTime(record.created);
    if (!state.sessionEmitted) {
      state.sessionEmitted = true;
      const identity = buildLegacyIdentity(record.created);
      sink.selectSession({ id: basename(path, ".jsonl"), identity, started: time, ...state.header });
    }
    parseMessage({ role, time, blocks: asObjects(record.content), metadata: asObject(record.metadata) }, state, sink);
  },
});
