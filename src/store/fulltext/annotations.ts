/** Matches names and notes as titles are matched. They are few, so their FTS5 table is built in memory on demand. */
import { Database } from "bun:sqlite";
import type { Annotation, Annotations } from "../../core/annotations.ts";
import { SqliteConnection } from "../../lib/sqlite-connection.ts";
import { VocabularyCollector } from "../../query/spelling.ts";
import { buildIndexedText } from "../../query/terms.ts";

type AnnotationMatcher = (ftsExpression: string) => Annotation[];

const matchersByAnnotations = new WeakMap<Annotations, AnnotationMatcher>();

function createMatcher(annotations: Annotations): AnnotationMatcher {
  const entries = [...annotations.values()].filter(({ title, note }) => title || note);
  if (entries.length === 0) return () => [];
  const connection = new SqliteConnection(new Database(":memory:"));
  connection.run("CREATE VIRTUAL TABLE annotation_fts USING fts5(text, content='', columnsize=0, tokenize='ascii')");
  const vocabularyCollector = new VocabularyCollector();
  connection.withTransaction(() => {
    for (const [index, { title, note }] of entries.entries()) {
      const text = buildIndexedText(`${title ?? ""}\n${note ?? ""}`, vocabularyCollector);
      connection.run("INSERT INTO annotation_fts (rowid, text) VALUES (?, ?)", index, text);
    }
  });
  const sql = "SELECT rowid FROM annotation_fts WHERE annotation_fts MATCH ?";
  return (ftsExpression) =>
    connection.queryColumn<number>(sql, ftsExpression).map((index) => entries[index] as Annotation);
}

export function findMatchingAnnotations(annotations: Annotations, ftsExpression: string): Annotation[] {
  if (annotations.size === 0) return [];
  return matchersByAnnotations.getOrInsertComputed(annotations, createMatcher)(ftsExpression);
}
