/** The reader of each kind of Codex file. */
import { basename, dirname, join } from "node:path";
import { TITLE_RANK } from "../../../core/session.ts";
import { asObject, asObjects, asText, asTime, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { createJsonFileReader } from "../../readers/json-file.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import { createPromptLogReader, type LoggedPrompt, listTranscriptPaths } from "../../readers/prompt-log.ts";
import type { Source, SourceReader } from "../../types.ts";
import { rolloutRecords } from "./records.ts";
import { PROMPT_LOG_FILE, parseRolloutFileName, ROLLOUT_DIRECTORIES, ROLLOUT_FILES, TITLES_FILE } from "./storage.ts";

const MAX_HEADER_BYTES = 1024 * 1024;
const NEWLINE = 10;

const readTitles = createJsonlReader({
  createState: () => null,
  parseRecord(record, _state, sink) {
    const id = asText(record.id);
    const title = asText(record.thread_name);
    if (id && title) sink.selectSession({ id, title, titleRank: TITLE_RANK.generated });
  },
});

/** The first releases wrote one JSON object, with the header and the items that later became lines. */
const readJsonRollout = createJsonFileReader(({ session, items }, sink, source) => {
  const state = rolloutRecords.createState(source);
  for (const record of [asObject(session), ...asObjects(items)])
    rolloutRecords.parseRecord(record, state, sink, source);
});

function parseLoggedPrompt(record: JsonObject): LoggedPrompt | undefined {
  const sessionId = asText(record.session_id);
  const text = asText(record.text);
  return sessionId && text ? { sessionId, text, time: asTime(record.ts) } : undefined;
}

const readPromptLog = createPromptLogReader(parseLoggedPrompt, (logPath) => {
  const listRollouts = (name: string): string[] => listTranscriptPaths(join(dirname(logPath), name), ROLLOUT_FILES);
  let sessionIds: Set<string | undefined> | undefined;
  return ({ sessionId }) => {
    sessionIds ??= new Set(ROLLOUT_DIRECTORIES.flatMap(listRollouts).map((path) => parseRolloutFileName(path).id));
    return sessionIds.has(sessionId);
  };
});

/** `readRollout` differs in a fork of Codex. */
export function createSourceReader(readRollout: SourceReader): SourceReader {
  return (request, sink) => {
    const name = basename(request.source.path);
    if (name === TITLES_FILE) return readTitles(request, sink);
    if (name === PROMPT_LOG_FILE) return readPromptLog(request, sink);
    return (name.endsWith(".json") ? readJsonRollout : readRollout)(request, sink);
  };
}

export const readSource = createSourceReader(createJsonlReader(rolloutRecords));

/** A fork copies nothing, and Codex refuses to resume it without the rollout that its header names. */
export async function listForkBases({ path }: Source): Promise<string[] | undefined> {
  const file = Bun.file(path);
  const bytes = path.endsWith(".zst")
    ? Bun.zstdDecompressSync(await file.bytes())
    : await file.slice(0, MAX_HEADER_BYTES).bytes();
  const header = asObject(tryParseJson(new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(NEWLINE)))));
  const baseId = asText(asObject(asObject(header.payload).history_base).thread_id);
  return baseId ? [baseId] : undefined;
}
