/** LangGraph's checkpoint tables. A thread's messages are its writes to the `messages` channel, in MessagePack. */
import type { Database } from "bun:sqlite";
import { decode } from "@msgpack/msgpack";
import { asObject, asText, type JsonObject } from "../../../lib/json.ts";
import { logDebug } from "../../../lib/log.ts";
import { formatCount } from "../../../lib/text.ts";
import { queryFingerprint, queryRows, requireSchema } from "../../readers/sqlite.ts";
import type { DatabaseFormat } from "../../types.ts";
import { parseMessageWrites } from "./records.ts";

const GREGORIAN_EPOCH_MS = Date.UTC(1582, 9, 15);
const UUID_TICKS_PER_MS = 10_000;
const METADATA_QUERY = `
  SELECT thread_id, json_extract(CAST(metadata AS TEXT), '$.cwd') AS cwd,
    json_extract(CAST(metadata AS TEXT), '$.git_branch') AS git_branch
  FROM checkpoints WHERE thread_id = ? AND checkpoint_ns = '' AND json_valid(CAST(metadata AS TEXT))
  ORDER BY checkpoint_id LIMIT 1`;
const WRITES_QUERY = `
  SELECT checkpoint_ns, checkpoint_id, value FROM writes
  WHERE thread_id = ? AND channel = 'messages' AND type = 'msgpack' ORDER BY checkpoint_id, task_id, idx`;

/** A checkpoint's ID is a version 6 UUID, which starts with its time (RFC 9562, section 5.6). */
function getCheckpointTime(checkpointId: unknown): number | undefined {
  const timeFields = /^([\da-f]{8})-([\da-f]{4})-6([\da-f]{3})/.exec(String(checkpointId))?.slice(1);
  return timeFields && Math.round(Number.parseInt(timeFields.join(""), 16) / UUID_TICKS_PER_MS) + GREGORIAN_EPOCH_MS;
}

/** Returns null if `bytes` is invalid. LangGraph encodes a Python object as an extension: `[module, class, fields]`. */
function decodeWrite(bytes: unknown): unknown {
  const decodeValue = (data: Uint8Array): unknown => decode(data, { extensionCodec });
  const extensionCodec = {
    tryToEncode: () => null,
    decode: (data: Uint8Array) => [decodeValue(data)].flat()[2] ?? null,
  };
  try {
    return decodeValue(bytes as Uint8Array);
  } catch (error) {
    logDebug("cannot decode a LangGraph write", error);
    return null;
  }
}

function readWrites(db: Database, id: string): JsonObject[] {
  return queryRows(db, WRITES_QUERY, id).map((row) => ({ ...row, value: decodeWrite(row.value) }));
}

export const checkpointDatabaseFormat: DatabaseFormat = {
  listSessions(db) {
    requireSchema(db, {
      checkpoints: ["thread_id", "checkpoint_ns", "checkpoint_id", "metadata"],
      writes: ["thread_id", "checkpoint_ns", "checkpoint_id", "task_id", "idx", "channel", "type", "value"],
    });
    return queryRows(db, "SELECT thread_id, max(checkpoint_id) AS latest_id FROM checkpoints GROUP BY thread_id").map(
      (row) => ({
        id: String(row.thread_id),
        rowFingerprint: String(row.latest_id),
        updated: getCheckpointTime(row.latest_id) ?? 0,
      }),
    );
  },
  getFingerprint: (db, id) => queryFingerprint(db, "SELECT count(*) FROM writes WHERE thread_id = ?", id),
  readRows: (db, id) => ({ checkpoints: queryRows(db, METADATA_QUERY, id), writes: readWrites(db, id) }),
  parseRows({ checkpoints, writes = [] }, _source, sink) {
    const row = checkpoints?.[0];
    if (!row) return;
    const thread = { id: String(row.thread_id), project: asText(row.cwd), branch: asText(row.git_branch) };
    // A subagent's writes have the namespace `tools:<task ID>`.
    for (const [namespace, rows] of Map.groupBy(writes, (write) => asText(write.checkpoint_ns))) {
      const session = namespace
        ? { ...thread, id: namespace.slice(namespace.lastIndexOf(":") + 1), parent: thread.id }
        : thread;
      // An `Overwrite` wraps its messages in `value`.
      const messageWrites = rows.map(({ checkpoint_id: checkpointId, value }) => ({
        time: getCheckpointTime(checkpointId),
        messages: [asObject(value).value ?? value].flat(),
      }));
      parseMessageWrites(session, messageWrites, sink);
    }
    // Last, because the database reader tracks the session that was selected last.
    sink.selectSession(thread);
    const invalidCount = writes.filter(({ value }) => value === null).length;
    if (invalidCount > 0)
      sink.reportProblem(`${formatCount(invalidCount, "bad record")} skipped: not valid MessagePack`);
  },
};
