/** Finds the edits of a file by their line hashes. Edits whose call failed are not listed. */
import type { SqliteConnection } from "../lib/sqlite-connection.ts";
import { getPortableBasename } from "./files.ts";
import type { SessionId, TurnNumber } from "./ids.ts";

export interface IndexedEdit {
  sessionId: SessionId;
  /** The `tool` turn. Its `edits[editIndex]` holds the old and the new text. */
  turn: TurnNumber;
  editIndex: number;
  /** Relative to the session's project if the file is inside it. */
  path: string;
  /** See `hashEditLines`. */
  lineHashes: number[];
}

type EditRow = [SessionId, TurnNumber, editIndex: number, lineOffset: number, path: string, lineHashes: Uint8Array];

/** Keeps a row within its B-tree page. SQLite would not detect a corrupt overflow page. */
const LINES_PER_ROW = 128;

const toBytes = (lineHashes: number[]): Uint8Array => new Uint8Array(Uint32Array.from(lineHashes).buffer);

/** Lists the edits of every file that has the basename of `path`, by session and turn. */
export function findEdits(store: SqliteConnection, path: string): IndexedEdit[] {
  const sql = `SELECT session, turn, edit_index, line_offset, path, line_hashes FROM edits WHERE basename = ?
    ORDER BY session, turn, edit_index, line_offset`;
  return joinEditRows(store.queryTuples(sql, getPortableBasename(path)));
}

function joinEditRows(rows: EditRow[]): IndexedEdit[] {
  const edits: IndexedEdit[] = [];
  for (const [sessionId, turn, editIndex, lineOffset, path, bytes] of rows) {
    if (lineOffset === 0) edits.push({ sessionId, turn, editIndex, path, lineHashes: [] });
    edits.at(-1)?.lineHashes.push(...new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4));
  }
  return edits;
}

export function insertEdit(store: SqliteConnection, edit: IndexedEdit): void {
  const { sessionId, turn, editIndex, path, lineHashes } = edit;
  const basename = getPortableBasename(path);
  // An edit that only deletes lines has no hashes, and still gets a row.
  for (let lineOffset = 0; lineOffset === 0 || lineOffset < lineHashes.length; lineOffset += LINES_PER_ROW) {
    const bytes = toBytes(lineHashes.slice(lineOffset, lineOffset + LINES_PER_ROW));
    const sql = "INSERT OR IGNORE INTO edits VALUES (?, ?, ?, ?, ?, ?, ?)";
    store.run(sql, basename, sessionId, turn, editIndex, lineOffset, path, bytes);
  }
}

export function deleteEdits(store: SqliteConnection, sessionId: SessionId, turn: TurnNumber, path: string): void {
  const sql = "DELETE FROM edits WHERE basename = ? AND session = ? AND turn = ?";
  store.run(sql, getPortableBasename(path), sessionId, turn);
}
