/** The recorded edits that may belong to a file of the working tree, whichever clone or worktree they were made in. */
import { relative } from "node:path";
import type { FileEdit, Role } from "../../core/turn.ts";
import { findWorktreeRoot, listPathsInWorktrees } from "../../lib/git-worktrees.ts";
import { isWithinDirectory, normalizePath, resolveRecordedPath } from "../../sessions/paths.ts";
import type { Store } from "../../store/database.ts";
import { findEdits, type IndexedEdit } from "../../store/edits.ts";
import { findMatchingDocs } from "../../store/fulltext/fts.ts";
import type { SessionId } from "../../store/ids.ts";
import { listSessionRows, type SessionRow } from "../../store/sessions.ts";
import { getPartitionForRole, getRoleCode, unpackRoleCode } from "../../store/turns/doc-table.ts";
import { type DocTables, openDocTables, SessionReader } from "../../store/turns/session-reader.ts";

/** A file, named so that it can be recognized in another checkout. */
export interface RepositoryFile {
  /** The checkout's root, and the roots of its other worktrees. */
  roots: string[];
  /** Relative to a root, with forward slashes. */
  path: string;
}

/**
 * "checkout": the same file in this checkout or one of its worktrees. "path": the same relative path, in another clone
 * or in an unrelated project. "basename": another directory, from which the file may have been moved.
 */
export type PathRelation = "checkout" | "path" | "basename";

export interface CandidateEdit extends IndexedEdit {
  row: SessionRow;
  relation: PathRelation;
}

export interface SessionTurn {
  row: SessionRow;
  turn: number;
}

/** Bounds the blocks that are decompressed for a common phrase. */
const MAX_MATCHING_TURNS = 40;

export function isSameCall(a: IndexedEdit | undefined, b: IndexedEdit | undefined): boolean {
  return a?.sessionId === b?.sessionId && a?.turn === b?.turn;
}

/** Without a repository, the root is `cwd` if that contains `directory`. */
export function findCheckoutRoots(directory: string, cwd: string): [string, ...string[]] {
  const root = findWorktreeRoot(directory) ?? (isWithinDirectory(cwd, directory) ? cwd : directory);
  return [root, ...listPathsInWorktrees(root)];
}

export function toRepositoryFile(roots: [string, ...string[]], absolutePath: string): RepositoryFile {
  return { roots, path: normalizePath(relative(roots[0], absolutePath)) };
}

function getPathRelation(file: RepositoryFile, recordedPath: string, project: string | null): PathRelation {
  const editPath = resolveRecordedPath(recordedPath, project);
  const filePaths = file.roots.map((root) => resolveRecordedPath(file.path, root));
  if (filePaths.includes(editPath)) return "checkout";
  // A sibling such as `docs/README.md` is another file, but a worktree may be nested in the checkout.
  const isSibling = file.roots.some((root) => isWithinDirectory(root, editPath)) && !/worktrees?\//.test(editPath);
  // The session may have run above the root or below it.
  const isSuffix = editPath.endsWith(`/${file.path}`) || filePaths[0]?.endsWith(`/${normalizePath(recordedPath)}`);
  return isSuffix && !isSibling ? "path" : "basename";
}

/** Caches session rows and readers, so use it within one snapshot. */
export class EditHistory {
  private readonly docTables: DocTables;
  private readonly rowsById = new Map<SessionId, SessionRow>();
  private readonly readersById = new Map<SessionId, SessionReader>();

  constructor(readonly store: Store) {
    this.docTables = openDocTables(store);
  }

  /** Lists the edits of the files with the basename of `file` for which `isRelevant` holds. */
  listEdits(file: RepositoryFile, isRelevant: (edit: IndexedEdit) => boolean = () => true): CandidateEdit[] {
    const edits = findEdits(this.store, file.path).filter(isRelevant);
    this.loadRows(edits.map(({ sessionId }) => sessionId));
    const relationByLocation = new Map<string, PathRelation>();
    return edits.flatMap((edit) => {
      const row = this.rowsById.get(edit.sessionId);
      if (!row) return [];
      const location = `${row.project}\0${edit.path}`;
      const relation = relationByLocation.get(location) ?? getPathRelation(file, edit.path, row.project);
      relationByLocation.set(location, relation);
      return { ...edit, row, relation };
    });
  }

  /** Finds the turns of `role` that match the FTS5 `expression`, nearest to `time` first. */
  findTurns(role: Role, expression: string, time: number): SessionTurn[] {
    const roleCode = getRoleCode(role);
    const partition = getPartitionForRole(roleCode);
    const docTable = this.docTables[partition];
    const getDistance = (docId: number): number => Math.abs(docTable.getTime(docId) - time);
    const docIds = [...findMatchingDocs(this.store, partition, expression)]
      .filter((docId) => unpackRoleCode(docTable.getMetadata(docId)) === roleCode)
      .sort((a, b) => getDistance(a) - getDistance(b))
      .slice(0, MAX_MATCHING_TURNS);
    this.loadRows(docIds.map((docId) => docTable.getSessionId(docId)));
    return docIds.flatMap((docId) => {
      const row = this.rowsById.get(docTable.getSessionId(docId));
      return row ? { row, turn: docTable.getTurnNumber(docId) } : [];
    });
  }

  getReader(sessionId: SessionId): SessionReader {
    const reader = this.readersById.get(sessionId) ?? new SessionReader(this.store, sessionId, this.docTables);
    this.readersById.set(sessionId, reader);
    return reader;
  }

  getTime({ row, turn }: SessionTurn): number {
    return this.getReader(row.id).getTime(turn) || row.started;
  }

  /** Oldest first. A fork repeats the edits of its origin at the same times, and has the later update time. */
  compareByTime(a: CandidateEdit, b: CandidateEdit): number {
    if (a.sessionId === b.sessionId) return a.turn - b.turn || a.editIndex - b.editIndex;
    return this.getTime(a) - this.getTime(b) || a.row.updated - b.row.updated || a.sessionId - b.sessionId;
  }

  readEdit({ sessionId, turn, editIndex, path }: IndexedEdit): FileEdit {
    return this.getReader(sessionId).getTurn(turn).edits?.[editIndex] ?? { path, oldText: "", newText: "" };
  }

  private loadRows(sessionIds: SessionId[]): void {
    const ids = [...new Set(sessionIds)].filter((id) => !this.rowsById.has(id));
    if (ids.length > 0) for (const row of listSessionRows(this.store, { ids })) this.rowsById.set(row.id, row);
  }
}
