/** The full-text index of the titles that harnesses give. A first prompt is not in it, since it is a turn. */
import type { SqliteConnection } from "../../lib/sqlite-connection.ts";
import { VocabularyCollector } from "../../query/spelling.ts";
import { buildIndexedText } from "../../query/terms.ts";
import type { SessionId } from "../ids.ts";

/** `buildIndexedText` requires one. Its words are discarded. */
let vocabularyCollector: VocabularyCollector | undefined;

export function findSessionIdsByTitle(store: SqliteConnection, ftsExpression: string): SessionId[] {
  return store.queryColumn("SELECT rowid FROM title_fts WHERE title_fts MATCH ?", ftsExpression);
}

/** Call after a write that may have changed the session's title. */
export function indexTitle(store: SqliteConnection, sessionId: SessionId): void {
  const title = store.queryValue<string>("SELECT title FROM sessions WHERE id = ?", sessionId) ?? "";
  vocabularyCollector ??= new VocabularyCollector();
  const text = buildIndexedText(title, vocabularyCollector);
  if (text === store.queryValue("SELECT text FROM title_fts WHERE rowid = ?", sessionId)) return;
  store.run("INSERT OR REPLACE INTO title_fts (rowid, text) VALUES (?, ?)", sessionId, text);
}

/** Drops the titles of deleted sessions. Only a rebuild removes a deleted row's terms from the FTS5 segments. */
export function purgeDeletedTitles(store: SqliteConnection): void {
  store.run("DELETE FROM title_fts WHERE rowid NOT IN (SELECT id FROM sessions WHERE title IS NOT NULL)");
  store.run("INSERT INTO title_fts (title_fts) VALUES ('rebuild')");
}
