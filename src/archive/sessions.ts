/** Finds sessions in the archive by its manifests alone. */
import type { Environment } from "../core/environment.ts";
import { getSessionKey } from "../core/session-key.ts";
import { findSessionByRef } from "../core/session-ref.ts";
import type { ArchivedSession, TranscriptManifest } from "./manifest.ts";

export interface SessionKey extends Pick<ArchivedSession, "id" | "identity"> {
  harness: string;
}

export type ArchivedSessionEntry = ArchivedSession & SessionKey & { manifest: TranscriptManifest };

function formatSessionKey(session: SessionKey): string {
  return getSessionKey(session.harness, session);
}

/** Lists each session once for every file that contains it or refers to it. */
export function listArchivedSessions(manifests: TranscriptManifest[]): ArchivedSessionEntry[] {
  return manifests.flatMap((manifest) =>
    manifest.transcript.sessions.map((session) => ({ ...session, harness: manifest.harness, manifest })),
  );
}

/** Returns the entries of `roots` and of their subagents at every depth. */
export function listWithSubagents<Entry extends SessionKey & { parent?: string }>(
  entries: Entry[],
  roots: SessionKey[],
): Entry[] {
  const entriesBySession = Map.groupBy(entries, formatSessionKey);
  const entriesByParent = Map.groupBy(entries, ({ harness, parent }) => getSessionKey(harness, { id: parent ?? "" }));
  // A Map also iterates over the entries that are added during the loop.
  const selectedSessions = new Map(roots.map((root) => [formatSessionKey(root), root]));
  for (const { harness, id } of selectedSessions.values()) {
    for (const child of entriesByParent.get(getSessionKey(harness, { id })) ?? []) {
      selectedSessions.set(formatSessionKey(child), child);
    }
  }
  return [...selectedSessions.keys()].flatMap((sessionKey) => entriesBySession.get(sessionKey) ?? []);
}

/** Accepts the same forms of `input` as a lookup in the index. */
export function findArchivedSession(
  environment: Environment,
  entries: ArchivedSessionEntry[],
  input: string,
): ArchivedSessionEntry | undefined {
  const findDistinct = (predicate: (entry: ArchivedSessionEntry) => boolean): ArchivedSessionEntry[] => {
    const matches = entries.filter((entry) => entry.hasTurns && predicate(entry));
    return [...new Map(matches.map((entry) => [formatSessionKey(entry), entry])).values()];
  };
  return findSessionByRef(input, environment, {
    findByName(name) {
      const refMatches = findDistinct(({ ref }) => ref === name);
      return refMatches.length > 0 ? refMatches : findDistinct(({ id }) => id === name);
    },
    findBySourcePath: (path) => findDistinct(({ manifest }) => manifest.path === path),
    findByPrefix: (prefix) => findDistinct(({ ref, id }) => id.startsWith(prefix) || ref?.startsWith(prefix) === true),
    formatCandidate: ({ ref, id, harness }) => `${ref ?? id}  ${harness}`,
  });
}
