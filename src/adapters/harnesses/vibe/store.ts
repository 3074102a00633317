/**
 * Reads the session store of Mistral Vibe 3. `CURRENT` names a generation, whose manifest lists content-addressed chunks
 * of history entries and a journal of later changes.
 */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { asObject, asObjects, getContentText, type JsonObject, readJson, readOptionalJson } from "../../../lib/json.ts";
import { createPromptSink, createPromptState } from "../../formats/prompts.ts";
import { getTagContent } from "../../formats/tags.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import type { SourceReader } from "../../types.ts";
import { addEntry } from "./entries.ts";
import { readSessionInfo } from "./session.ts";

const STORE_FORMAT = "mistral.vibe.unified-session-store/v1";
const SUMMARY_PREAMBLE = "Here is a summary of what has happened so far:";

/** Names in the store's files are untrusted, so only their last component is used. */
const joinName = (directory: string, name: unknown): string => join(directory, basename(String(name)));
const getGenerationDirectory = (directory: string, current: JsonObject): string =>
  joinName(join(directory, "generations"), current.generation);

function listChunkPaths(directory: string, document: unknown): string[] {
  const { chunks } = asObject(document);
  return Array.isArray(chunks) ? chunks.map((hash) => joinName(join(directory, "chunks"), `${hash}.json`)) : [];
}

/** Returns the files of the current generation, all of which a resume needs. */
export function listStoreFiles(currentPath: string): string[] {
  const directory = dirname(currentPath);
  const generationDirectory = getGenerationDirectory(directory, readOptionalJson(currentPath));
  const manifestPath = join(generationDirectory, "manifest.json");
  const documents = asObjects(Object.values(readOptionalJson(manifestPath))).filter(({ sha256 }) => sha256);
  const documentPaths = documents.map(({ path }) => joinName(generationDirectory, path));
  return [manifestPath, ...documentPaths, ...documents.flatMap((document) => listChunkPaths(directory, document))];
}

/** Only the model's context holds the text of a compaction, and only of the latest one. */
function readCompactionSummary(directory: string, manifest: JsonObject): string | undefined {
  const texts = listChunkPaths(directory, manifest.checkpoint)
    .flatMap((path) => asObjects(readJson(path)))
    .map(({ message }) => asObject(message))
    .flatMap(({ role, content }) => (role === "user" ? getContentText(content) : []));
  const summary = texts.findLast((text) => text.includes(SUMMARY_PREAMBLE))?.split(SUMMARY_PREAMBLE)[1];
  return summary && (getTagContent(summary, "compaction_summary") ?? summary).trim();
}

/** The cursor lists the chunks that were read. An entry that is read again replaces its turns by ID. */
export const readStore: SourceReader = async ({ source, cursor }, target) => {
  const directory = dirname(source.path);
  const current = asObject(readJson(source.path));
  if (current.store_format !== STORE_FORMAT) throw new Error(`unknown format: store_format is not ${STORE_FORMAT}`);
  const generationDirectory = getGenerationDirectory(directory, current);
  const manifest = asObject(readJson(join(generationDirectory, "manifest.json")));
  const { snapshot } = asObject(readJson(join(generationDirectory, "projection-state.json")));
  const { session: sessionState, history } = asObject(snapshot);
  const session = readSessionInfo(directory);
  // A fork also names a parent, but is the root of its own tree of agents.
  if (asObject(sessionState).rootSessionId === session.id) session.parent = undefined;

  const chunkPaths = listChunkPaths(directory, manifest.projection_state);
  const previousChunkNames = new Set(cursor as string[] | undefined);
  const newChunkPaths = chunkPaths.filter((path) => !previousChunkNames.has(basename(path)));
  const isContinuation = newChunkPaths.length < chunkPaths.length;
  if (isContinuation) target.markContinuation();
  target.selectSession(session);
  const state = isContinuation ? {} : createPromptState(session);
  const sink = createPromptSink(target, state);
  let hasCompaction = false;
  const addEntries = (entries: unknown): void => {
    for (const entry of asObjects(entries)) {
      hasCompaction ||= entry.kind === "compaction";
      addEntry(entry, state, sink);
    }
  };

  addEntries(asObject(history).entries);
  for (const path of newChunkPaths) {
    addEntries(readJson(path));
    await sink.saveCheckpoint(undefined);
  }
  const summary = hasCompaction && readCompactionSummary(directory, manifest);
  if (summary) sink.addTurn({ id: `summary:${Bun.hash(summary)}`, role: "summary", text: summary });

  const journalPath = joinName(join(directory, "journal"), asObject(manifest.recovery_journal_segment).path);
  const readJournal = createJsonlReader({
    createState: () => null,
    parseRecord({ payload }) {
      for (const { entry, entries } of asObjects(asObject(payload).delta)) addEntries(entries ?? [entry]);
    },
    isExpectedEmpty: () => true,
  });
  const journalRequest = { source: { path: journalPath }, cursor: undefined, fullScan: false };
  // The journal's own cursor is not valid for this source.
  const journalSink = { ...sink, saveCheckpoint: () => sink.saveCheckpoint(undefined) };
  if (existsSync(journalPath)) await readJournal(journalRequest, journalSink);
  return chunkPaths.map((path) => basename(path));
};
