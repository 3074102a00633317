/** Dispatches Claude Code's records by type. They form a tree, but only file order preserves every branch. */
import { TITLE_RANK } from "../../../core/session.ts";
import { asText, asTime, type JsonObject } from "../../../lib/json.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import { createJsonlReader, createLinePrefixMatcher, type JsonlFormat } from "../../readers/jsonl.ts";
import type { Sink } from "../../types.ts";
import {
  emitQueuedPrompts,
  type RecordContext,
  readAssistantRecord,
  readAttachmentRecord,
  readUserRecord,
} from "./messages.ts";
import { applyQueueOperation } from "./prompt-queue.ts";
import { isInSubagentsDirectory, readSubagentDescription } from "./sidecars.ts";
import { type ClaudeParserState, createParserState, selectRecordSession, updateSession } from "./state.ts";
import { isErrorTitle } from "./text.ts";
import { CLAUDE_TOOLS } from "./tool-results.ts";

// A key with no second `{` before it is a top-level key of the record.
const SKIPPED_RECORD =
  /^\{[^{]*?"(?:type":"(?:progress"|system"|api-request|file-history-|call-started")|attachment":\{"type":"(?!queued_command")\w+")/;
const SKIPPED_RECORD_PREFIX_BYTES = 400;
/** Versions that never store a queued prompt as an attachment. */
const VERSIONS_WITHOUT_ATTACHMENTS = "<2.1.60";

const MESSAGE_READERS = new Map<unknown, (context: RecordContext) => void>([
  ["user", readUserRecord],
  ["assistant", readAssistantRecord],
  ["attachment", readAttachmentRecord],
]);

function setTitle(
  record: JsonObject,
  state: ClaudeParserState,
  sink: Sink,
  kind: "custom" | "generated",
  value: unknown,
): void {
  const title = asText(value);
  if (!title || title === state.titles[kind] || !selectRecordSession(record, state, sink)) return;
  state.titles[kind] = title;
  updateSession(state, sink, { title, titleRank: TITLE_RANK[kind] });
}

/** Despite its name, a `summary` record is a title, often that of another file's session. */
function readSummaryRecord(record: JsonObject, sink: Sink): void {
  const title = asText(record.summary);
  const leafUuid = asText(record.leafUuid);
  if (title && leafUuid && !isErrorTitle(title)) sink.setTitleByTurnId(leafUuid, title);
}

function parseRecord(record: JsonObject, state: ClaudeParserState, sink: Sink, path: string, tools: ToolNames): void {
  if (state.isIgnored) {
    // The file yields no turns, but must be linked to its parent session so that it is deleted with it.
    selectRecordSession(record, state, sink);
    return;
  }
  state.hasConversationRecord ||=
    "uuid" in record && record.type !== "system" && record.type !== "attachment" && record.type !== "progress";
  const readMessage = MESSAGE_READERS.get(record.type);
  if (readMessage) {
    if (!selectRecordSession(record, state, sink)) return;
    const version = state.promptQueue.length > 0 && asText(record.version);
    if (version && Bun.semver.satisfies(version, VERSIONS_WITHOUT_ATTACHMENTS))
      emitQueuedPrompts(state, sink, "isSent");
    readMessage({
      record,
      state,
      sink,
      path,
      tools,
      uuid: asText(record.uuid),
      time: asTime(record.timestamp),
      turnCount: 0,
    });
  } else if (record.type === "queue-operation") applyQueueOperation(state.promptQueue, record);
  else if (record.type === "custom-title") setTitle(record, state, sink, "custom", record.customTitle);
  else if (record.type === "ai-title") setTitle(record, state, sink, "generated", record.aiTitle);
  else if (record.type === "summary") readSummaryRecord(record, sink);
}

/** `tools` differs in the harnesses that adopted this format. */
export function createClaudeFormat(tools: ToolNames): Required<JsonlFormat<ClaudeParserState>> {
  return {
    createState: createParserState,
    shouldSkipLine: createLinePrefixMatcher(SKIPPED_RECORD, SKIPPED_RECORD_PREFIX_BYTES),
    parseRecord: (record, state, sink, { path }) => parseRecord(record, state, sink, path, tools),

    finishRead(state, sink, { path }) {
      // An attachment is written at the latest after the result of the call that was running.
      if (state.pendingCalls.length === 0) emitQueuedPrompts(state, sink, "hasReply");
      const title = state.agentId && isInSubagentsDirectory(path) ? readSubagentDescription(path) : undefined;
      if (title) updateSession(state, sink, { title });
    },

    isExpectedEmpty: (state) =>
      !state.hasConversationRecord || state.isIgnored === true || state.bufferedTurns !== undefined,
  };
}

export const readTranscript = createJsonlReader(createClaudeFormat(CLAUDE_TOOLS));
