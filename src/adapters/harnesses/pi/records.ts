/** Parses a session file of pi or a fork of it: a header, then a tree of entries, which is read in file order. */
import { basename } from "node:path";
import { isSelfInvocation } from "../../../core/self-invocation.ts";
import { TITLE_RANK } from "../../../core/session.ts";
import type { CallStatus } from "../../../core/turn.ts";
import { asObject, asObjects, asText, asTime, getContentText, type JsonObject } from "../../../lib/json.ts";
import { type MessageContext, toContentBlocks } from "../../formats/messages.ts";
import { createPromptSink, createPromptState, type PromptState } from "../../formats/prompts.ts";
import { isHarkScript } from "../../formats/scripts.ts";
import { startsWithAny, stripTags } from "../../formats/tags.ts";
import {
  addCompletedCall,
  addFileTurns,
  beginCall,
  buildScopedId,
  endScopedCall,
  findScopedCall,
  getErrorFlagStatus,
  getExitStatus,
  type PendingToolCalls,
  type ToolCall,
  type ToolResult,
} from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import { createJsonlReader, type JsonlFormat } from "../../readers/jsonl.ts";
import type { Sink, Source } from "../../types.ts";

export interface PiParserState extends PromptState {
  /** Undefined for a file that is not a session. */
  sessionId?: string;
  /** pi adds entry IDs to a version 1 file when it opens it. They are ignored, so that its turns keep their keys. */
  hasLegacyHeader?: boolean;
  pendingCalls: PendingToolCalls;
  /** oh-my-pi writes the title before the header. */
  titleEntry?: JsonObject;
}

/** How a fork differs from pi. */
export interface PiDialect {
  /** Returns the ID of the session that spawned a source's subagent. */
  findParentId?(source: Source): string | undefined;
  /** Removes the harness's own text from a message. Returns undefined if the harness wrote all of it. */
  cleanMessage?(message: JsonObject, state: PiParserState): JsonObject | undefined;
  describeCall?(tool: string, input: unknown): ToolCall;
  /** Returns the fields of a result that the fork records in the message's `details`. */
  parseResultDetails?(message: JsonObject, call: PendingToolCalls[number] | undefined): Partial<ToolResult>;
}

interface PiMessageContext extends MessageContext {
  dialect: PiDialect;
}

export const TOOLS: ToolNames = {
  shell: ["bash", "powershell", "monitor"],
  reads: ["read"],
  changes: ["edit", "write"],
  pathArguments: ["path", "file_path"],
  questions: ["ask_user_question", "request_user_input"],
};
const SCRIPT_TOOL = "codemode";
const NESTED_CALL_STATUSES = new Map<unknown, CallStatus>([
  ["ok", "ok"],
  ["error", "failed"],
]);

const SESSION_FILE_NAME = /^\d{4}-\d\d-\d\dT[^_]+_(.+)\.jsonl$/;
const INJECTED_BLOCK_PREFIXES = ["[Directory Context: ", "Additional project instructions matched for "];
const ATTACHED_FILES = /^(?:<file name="[^"\n]*">[\s\S]*?<\/file>\s*)+/;
const EXPANDED_SKILL = /<skill name="([^"\n]*)"[^>\n]*>[\s\S]*?<\/skill>\s*/g;
const OMO_POINTER = /<(omo-[\w-]+-pointer)>[\s\S]*?<\/\1>/g;
const BRANCH_PREAMBLE = /^The user explored a different conversation branch.*\s+(?:Summary of that exploration:\s+)?/;

function extractUserText(content: unknown): string {
  const text = getContentText(content).replace(ATTACHED_FILES, "");
  return text.replace(EXPANDED_SKILL, "/skill:$1 ").replace(OMO_POINTER, "").trim();
}

/** OmO runs commands in a terminal, and an ANSI escape sequence would be tokenized with the word after it. */
function getOutputText(content: unknown): string {
  const blocks = Array.isArray(content)
    ? asObjects(content).filter((block) => !startsWithAny(asText(block.text) ?? "", INJECTED_BLOCK_PREFIXES))
    : content;
  return Bun.stripANSI(getContentText(blocks));
}

function addReply({ sink, pendingCalls, id, time, dialect }: PiMessageContext, content: unknown): void {
  for (const [index, block] of toContentBlocks(content).entries()) {
    const turnId = id && `${id}:${index}`;
    if (block.type === "text") sink.addTurn({ id: turnId, role: "assistant", text: asText(block.text) ?? "", time });
    else if (block.type === "thinking")
      sink.addTurn({ id: turnId, role: "thinking", text: asText(block.thinking) ?? "", time });
    else if (block.type === "toolCall") {
      const tool = asText(block.name) ?? "tool";
      beginCall(sink, pendingCalls, {
        ...(dialect.describeCall?.(tool, block.arguments) ?? describeCall(TOOLS, tool, block.arguments)),
        id: buildScopedId(id ?? time, asText(block.id) ?? `${index}`),
        time,
        isSelfInvocation: block.name === SCRIPT_TOOL && isHarkScript(block.arguments),
      });
    }
  }
}

/** OmO's question tools store the answers by question, and any text typed for the whole form beside them. */
function parseAnswers({ answers, freeText, comment }: JsonObject): JsonObject {
  return { ...asObject(answers), Comment: freeText ?? comment };
}

function addToolResult({ sink, pendingCalls, id, time, dialect }: PiMessageContext, message: JsonObject): void {
  const callId = asText(message.toolCallId) ?? "";
  const pendingCall = findScopedCall(pendingCalls, callId);
  // The calls that a `codemode` script made are recorded only here.
  const nestedCalls = asObjects(asObject(message.nestedCalls).calls).map((record) => ({
    call: describeCall(TOOLS, asText(record.name) ?? "tool", record.arguments),
    result: { output: asText(record.error) ?? "", status: NESTED_CALL_STATUSES.get(record.status) },
  }));
  if (pendingCall && nestedCalls.some(({ call }) => isSelfInvocation(call))) pendingCall.isSelfInvocation = true;
  const result: ToolResult = {
    output: getOutputText(message.content),
    status: getErrorFlagStatus(message.isError),
    answers: pendingCall?.questions && parseAnswers(asObject(message.details)),
    ...dialect.parseResultDetails?.(message, pendingCall),
  };
  // An edit script names its files in a syntax of its own, so they are known only from the result.
  const paths = result.edits?.map(({ path }) => path);
  if (paths && pendingCall) addFileTurns(sink, { id: pendingCall.id, tool: "edit", paths, modifiesFiles: true, time });
  endScopedCall(sink, pendingCalls, callId, result, time);
  for (const [index, nested] of nestedCalls.entries()) {
    addCompletedCall(sink, { ...nested.call, id: id && `${id}:${index}`, time }, nested.result);
  }
}

function addMessage(context: PiMessageContext, message: JsonObject): void {
  const { sink, id, time } = context;
  if (message.role === "user") sink.addTurn({ id, role: "user", text: extractUserText(message.content), time });
  else if (message.role === "assistant") addReply(context, message.content);
  else if (message.role === "toolResult") addToolResult(context, message);
  else if (message.role === "bashExecution") {
    const result = { output: getOutputText(message.output), status: getExitStatus(message.exitCode) };
    addCompletedCall(sink, { id, tool: "bash", command: asText(message.command), time }, result);
  }
}

const getEntryTime = (entry: JsonObject): number | undefined =>
  asTime(entry.timestamp) ?? asTime(asObject(entry.message).timestamp);

function addTitle({ title, source }: JsonObject, sessionId: string, sink: Sink): void {
  const titleRank = source === "user" ? TITLE_RANK.custom : TITLE_RANK.generated;
  sink.selectSession({ id: sessionId, title: asText(title), titleRank });
}

function parseHeader(entry: JsonObject, state: PiParserState, sink: Sink, source: Source, dialect: PiDialect): void {
  const header = entry.type === "session" ? entry : {};
  // If the header is corrupt, the file name supplies the ID.
  state.sessionId = asText(header.id) ?? SESSION_FILE_NAME.exec(basename(source.path))?.[1];
  if (!state.sessionId) return;
  state.hasLegacyHeader = "provider" in header;
  const session = {
    id: state.sessionId,
    project: asText(header.cwd),
    parent: dialect.findParentId?.(source),
    started: getEntryTime(entry),
  };
  sink.selectSession(session);
  addTitle(state.titleEntry ?? { title: header.title, source: header.titleSource }, session.id, sink);
  Object.assign(state, createPromptState(session));
}

function parseEntry(entry: JsonObject, sessionId: string, state: PiParserState, sink: Sink, dialect: PiDialect): void {
  const id = state.hasLegacyHeader ? undefined : asText(entry.id);
  const time = getEntryTime(entry);
  if (entry.type === "message") {
    const storedMessage = asObject(entry.message);
    const message = dialect.cleanMessage ? dialect.cleanMessage(storedMessage, state) : storedMessage;
    if (!message) return;
    const { pendingCalls } = state;
    addMessage({ sink: createPromptSink(sink, state), pendingCalls, tools: TOOLS, id, time, dialect }, message);
    if (message.stopReason === "aborted") state.isAfterInterrupt = true;
  } else if (entry.type === "title_change") addTitle(entry, sessionId, sink);
  else if (entry.type === "session_info") {
    sink.selectSession({ id: sessionId, title: asText(entry.name), titleRank: TITLE_RANK.custom });
  } else if (entry.type === "compaction" || entry.type === "branch_summary") {
    const summary = stripTags(asText(entry.summary) ?? "", "read-files", "modified-files");
    sink.addTurn({ id, role: "summary", text: summary.replace(BRANCH_PREAMBLE, ""), time });
  }
}

export function createPiFormat(dialect: PiDialect): JsonlFormat<PiParserState> {
  return {
    createState: () => ({ pendingCalls: [] }),
    parseRecord(entry, state, sink, source) {
      if (entry.type === "title") state.titleEntry = entry;
      else if (!state.sessionId) parseHeader(entry, state, sink, source, dialect);
      if (state.sessionId) parseEntry(entry, state.sessionId, state, sink, dialect);
    },
  };
}

export const readSession = createJsonlReader(createPiFormat({}));
