/** The `threads` table of Zed's database. */
import {
  asObject,
  asObjects,
  asText,
  asTime,
  type JsonObject,
  MAX_RECORD_BYTES,
  tryParseJson,
} from "../../../lib/json.ts";
import { logDebug } from "../../../lib/log.ts";
import { createPromptState } from "../../formats/prompts.ts";
import { queryFingerprint, queryRows, requireSchema } from "../../readers/sqlite.ts";
import type { DatabaseFormat } from "../../types.ts";
import { parseMessages } from "./records.ts";

/** Returns the thread's JSON text, or undefined if `data` does not decompress. */
function decodeThreadData({ data_type: dataType, data }: JsonObject): string | undefined {
  if (!(data instanceof Uint8Array)) return asText(data);
  if (dataType !== "zstd") return new TextDecoder().decode(data);
  try {
    // Unlike Bun's own function, this one limits the output. It is loaded here to keep it out of startup.
    const { zstdDecompressSync } = process.getBuiltinModule("node:zlib");
    return zstdDecompressSync(data, { maxOutputLength: MAX_RECORD_BYTES }).toString();
  } catch (error) {
    logDebug("cannot decompress a Zed thread", error);
    return undefined;
  }
}

/** `folder_paths` is sorted, and `folder_paths_order` holds each root's display position. */
function listWorktrees(row: JsonObject, snapshots: JsonObject[]): string[] {
  const roots =
    asText(row.folder_paths)?.split("\n") ?? snapshots.flatMap(({ worktree_path: path }) => asText(path) ?? []);
  const firstRoot = roots[String(row.folder_paths_order).split(",").indexOf("0")];
  return firstRoot ? [firstRoot, ...roots] : roots;
}

export const zedDatabaseFormat: DatabaseFormat = {
  listSessions(db) {
    requireSchema(db, { threads: ["id", "summary", "updated_at", "data_type", "data"] });
    return queryRows(db, "SELECT id, summary, updated_at FROM threads").map((row) => ({
      id: String(row.id),
      rowFingerprint: `${row.updated_at} ${row.summary}`,
      updated: asTime(row.updated_at) ?? 0,
    }));
  },
  getFingerprint: (db, id) => queryFingerprint(db, "SELECT length(data) FROM threads WHERE id = ?", id),
  readRows: (db, id) => ({
    threads: queryRows(db, "SELECT * FROM threads WHERE id = ?", id).map((row) => ({
      ...row,
      data_type: "json",
      data: decodeThreadData(row),
    })),
  }),
  parseRows({ threads }, _source, sink) {
    const row = threads?.[0];
    if (!row) return;
    const thread = asObject(tryParseJson(row.data));
    if (!Array.isArray(thread.messages))
      return sink.reportProblem("its data is corrupt, or larger than the limit of 256 MB");
    const snapshots = asObjects(asObject(thread.initial_project_snapshot).worktree_snapshots);
    const worktrees = listWorktrees(row, snapshots);
    const session = {
      id: String(row.id),
      parent: asText(row.parent_id),
      project: worktrees[0],
      branch: asText(asObject(snapshots[0]?.git_state).current_branch),
      title: row.summary === "New Thread" ? undefined : asText(row.summary),
      started: asTime(row.created_at),
      updated: asTime(row.updated_at),
    };
    sink.selectSession(session);
    parseMessages(thread.messages, worktrees, createPromptState(session), sink);
  },
};
