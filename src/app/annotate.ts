/** Sets a session's name, note or star. */
import { type AnnotationFields, updateAnnotations } from "../core/annotations.ts";
import { loadExclusions } from "../core/exclusions.ts";
import { createNotice, NoticeError } from "../core/notice.ts";
import { createMask } from "../core/secrets.ts";
import { UsageError } from "../lib/errors.ts";
import { collapseWhitespace, stripControlCharacters } from "../lib/sanitize.ts";
import { getRowKey, invalidateAnnotations } from "../sessions/annotations.ts";
import { resolveRef } from "../sessions/refs.ts";
import type { SessionView } from "../sessions/result.ts";
import { buildSessionView, MAX_TITLE_CHARS } from "../sessions/views.ts";
import type { AppContext, IndexFreshness } from "./context.ts";
import { resolveSelectedRef, type SessionSelector } from "./session-selector.ts";
import { getFreshness, type RefreshedIndex, withAppIndex } from "./with-index.ts";

export interface AnnotateRequest extends SessionSelector {
  /** An absent field stays as it is. An empty `title` or `note` is removed. */
  changes: AnnotationFields;
  reveal?: boolean;
}

export interface AnnotateResult extends IndexFreshness {
  session: SessionView;
}

export const MAX_NOTE_CHARS = 2000;

function validateLength(field: string, text: string, maxChars: number): string | undefined {
  if (text.length <= maxChars) return text || undefined;
  throw new UsageError(`a ${field} has at most ${maxChars} characters, and this one has ${text.length}`);
}

/** A field that is to be removed becomes undefined. */
function normalizeChanges({ title, note, starred }: AnnotationFields): AnnotationFields {
  const changes: AnnotationFields = {};
  if (title !== undefined) changes.title = validateLength("name", collapseWhitespace(title), MAX_TITLE_CHARS);
  if (note !== undefined) changes.note = validateLength("note", stripControlCharacters(note).trim(), MAX_NOTE_CHARS);
  if (starred !== undefined) changes.starred = starred || undefined;
  return changes;
}

/** For a front end that keeps the index open. Its later reads show the change. */
export async function annotateInOpenIndex(index: RefreshedIndex, request: AnnotateRequest): Promise<AnnotateResult> {
  const changes = normalizeChanges(request.changes);
  const row = resolveRef(index, resolveSelectedRef(index, request));
  const { harness, nativeId: id, identity, parent, project } = row;
  const identifiers = {
    harness,
    id,
    identity: identity || undefined,
    parent: parent ?? undefined,
    project: project ?? undefined,
  };
  const previousNote = await updateAnnotations(index.environment, (annotations) => {
    // Another process may have purged the session since its ref was resolved.
    if (loadExclusions(index.environment).isExcluded(harness, identifiers)) {
      throw new NoticeError(createNotice("sessions.unknownRef", { input: row.ref }));
    }
    const previous = annotations.get(getRowKey(row));
    annotations.set(getRowKey(row), { ...previous, ...identifiers, ...changes });
    return previous?.note;
  });
  invalidateAnnotations(index);

  const mask = createMask(request.reveal);
  const { complete, notes } = getFreshness(index);
  const isNoteLost = previousNote && "note" in changes && !changes.note?.includes(previousNote);
  return {
    complete,
    notes: isNoteLost ? [...notes, createNotice("app.noteReplaced", { previousNote: mask(previousNote) })] : notes,
    session: buildSessionView(index, row, mask),
  };
}

export function annotateSession(context: AppContext, request: AnnotateRequest): Promise<AnnotateResult> {
  return withAppIndex(context, [], (index) => annotateInOpenIndex(index, request));
}
