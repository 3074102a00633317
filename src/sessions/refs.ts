/** Finds the indexed session that a user names. */
import { createNotice, NoticeError } from "../core/notice.ts";
import { maskSecrets } from "../core/secrets.ts";
import { findSessionByRef, normalizeRef } from "../core/session-ref.ts";
import { formatLocalDate } from "../lib/time.ts";
import type { IndexContext } from "../store/context.ts";
import { findSessionsByRefOrId, listSessionsInSource, type SessionRow } from "../store/sessions.ts";

const MAX_CANDIDATE_TITLE_CHARS = 60;

function formatCandidate({ ref, updated, harness, title }: SessionRow): string {
  const maskedTitle = maskSecrets(title ?? "").slice(0, MAX_CANDIDATE_TITLE_CHARS);
  return `${ref}  ${formatLocalDate(updated)}  ${harness}  ${maskedTitle}`;
}

/** Throws unless `input` names exactly one session. */
export function resolveRef({ store, environment }: IndexContext, input: string): SessionRow {
  const row = findSessionByRef(input, environment, {
    findByName: (name) => findSessionsByRefOrId(store, name, "exact"),
    findBySourcePath: (path) => listSessionsInSource(store, path),
    findByPrefix: (prefix) => findSessionsByRefOrId(store, prefix, "prefix"),
    formatCandidate,
  });
  if (!row) throw new NoticeError(createNotice("sessions.unknownRef", { input: normalizeRef(input) }));
  return row;
}
