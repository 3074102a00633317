/** Cursor's transcripts, in JSONL or legacy plain text. They lack tool output, so a database is preferred to them. */
import { statSync } from "node:fs";
import type { SessionInfo } from "../../../core/session.ts";
import { asObject, asText, asTime, type JsonObject, readText, tryParseJson } from "../../../lib/json.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import type { ReadRequest, Sink, Source } from "../../types.ts";
import { hasEditorChat } from "./editor.ts";
import { getTranscriptId, getTranscriptParentId } from "./paths.ts";
import { beginSession, type CursorParserState, parseMessage } from "./records.ts";

/** What discovery knows about a transcript, as JSON in `Source.metadata`. The keys are stored in archives. */
export interface TranscriptMetadata {
  project?: string;
  /** The path of the editor's database, which may hold the same chat with its tool output. */
  editor?: string;
}

const parseMetadata = (source: Source): JsonObject => asObject(tryParseJson(source.metadata));

function buildSessionInfo(source: Source): SessionInfo {
  const { path } = source;
  return {
    id: getTranscriptId(path),
    parent: getTranscriptParentId(path),
    project: asText(parseMetadata(source).project),
  };
}

/** Uses the file's modification time if no prompt had a timestamp. */
function finishRead(state: CursorParserState, sink: Sink, source: Source): void {
  const updated = state.time ? undefined : asTime(statSync(source.path).mtimeMs);
  sink.selectSession({ ...buildSessionInfo(source), updated });
}

const readJsonlTranscript = createJsonlReader<CursorParserState & { sessionEmitted?: boolean }>({
  createState: () => ({}),
  parseRecord(record, state, sink, source) {
    if (!state.sessionEmitted) Object.assign(state, beginSession(sink, buildSessionInfo(source)));
    state.sessionEmitted = true;
    parseMessage({ role: record.role, content: asObject(record.message).content }, state, sink);
  },
  finishRead,
});

/** Parses indented `key: value` lines. A value may span several lines. */
function parseArguments(text: string): JsonObject {
  const args: JsonObject = {};
  for (const pair of text.split(/^ {1,4}(?=\w+: )/m)) {
    const [, name, value] = /^(\w+): ([\s\S]*)/.exec(pair) ?? [];
    if (name) args[name] = value?.trimEnd();
  }
  return args;
}

function parseReplySection(section: string): JsonObject[] {
  const [header = "", kind] = /^\[(Thinking|Tool call|Tool result)\] */.exec(section) ?? [];
  const body = section.slice(header.length);
  if (!kind) return [{ type: "text", text: body.trim() }];
  // No marker ends a section: the reply resumes after one paragraph of thinking, or after a call's indented lines.
  const replyOffset = body.search(kind === "Thinking" ? /\n\n/ : /\n(?=\S)/);
  const content = replyOffset < 0 ? body : body.slice(0, replyOffset);
  const textPart = { type: "text", text: body.slice(content.length).trim() };
  if (kind === "Thinking") return [{ type: "reasoning", text: content.trim() }, textPart];
  if (kind === "Tool result") return [textPart];
  return [{ type: "tool_use", name: content.split("\n", 1)[0]?.trim(), input: parseArguments(content) }, textPart];
}

function parseReply(reply: string): JsonObject[] {
  return reply.split(/^(?=\[(?:Thinking|Tool call|Tool result)\])/m).flatMap(parseReplySection);
}

function readTextTranscript(source: Source, sink: Sink): void {
  const [, ...rolesAndTexts] = readText(source.path)
    .replaceAll("\r\n", "\n")
    .split(/^(user|assistant):$/m);
  const state = beginSession(sink, buildSessionInfo(source));
  for (let index = 0; index < rolesAndTexts.length; index += 2) {
    const [role, text = ""] = rolesAndTexts.slice(index, index + 2);
    parseMessage({ role, content: role === "user" ? text : parseReply(text) }, state, sink);
  }
  finishRead(state, sink, source);
}

export async function readTranscript(request: ReadRequest, sink: Sink): Promise<unknown> {
  const { source } = request;
  const { id, parent } = buildSessionInfo(source);
  const editorDatabase = asText(parseMetadata(source).editor);
  if (editorDatabase && (await hasEditorChat(editorDatabase, id))) {
    if (parent) sink.selectSession({ id, parent });
    return undefined;
  }
  return source.path.endsWith(".txt") ? readTextTranscript(source, sink) : readJsonlTranscript(request, sink);
}
