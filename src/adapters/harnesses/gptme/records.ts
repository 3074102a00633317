/** Parses gptme's messages. They have no IDs, but their times have microseconds, and survive a compaction. */
import { basename, dirname, join } from "node:path";
import { expandHome } from "../../../core/environment.ts";
import type { SessionInfo } from "../../../core/session.ts";
import type { CallStatus } from "../../../core/turn.ts";
import { asObject, asText, asTime, type JsonObject, readOptionalJson } from "../../../lib/json.ts";
import { createPromptSink, createPromptState, type PromptState } from "../../formats/prompts.ts";
import { beginCall, buildScopedId, endCall, findScopedCall, type PendingToolCalls } from "../../formats/tool-calls.ts";
import { readOptionalToml } from "../../readers/config-files.ts";
import { createJsonlReader, InvalidRecordError } from "../../readers/jsonl.ts";
import type { Sink, Source, SourceReader } from "../../types.ts";
import { parseReply } from "./reply.ts";

interface GptmeParserState extends PromptState {
  pendingCalls: PendingToolCalls;
}

const INTERRUPT_TEXT = "Interrupted by user";
/** A shell result repeats its command, inline or in a fenced block. */
const COMMAND_HEADER = /^Ran (?:allowlisted )?command:(?: `.*`|\s*(`{3,})bash\n[\s\S]*?\n\1)\s*/;
const OUTPUT_FENCE = /^`{3,}(?:stdout|stderr)?$\n?/gm;
const FAILURE_TEXT = /^(?:Error\b|Command (?:timed out|interrupted|denied))/;
const EXIT_CODE_LINE = /^Return code: -?\d+$/m;

function readSessionInfo({ path, metadata: homeDirectory }: Source): SessionInfo {
  const directory = dirname(path);
  const { name, workspace } = asObject(readOptionalToml(join(directory, "config.toml")).chat);
  const id = basename(directory);
  const parentDirectory = id.startsWith("subagent-")
    ? asText(readOptionalJson(join(directory, "subagent-meta.json")).parent_logdir)
    : undefined;
  const project = asText(workspace);
  return {
    id,
    parent: parentDirectory && basename(parentDirectory),
    project: project && expandHome(project, homeDirectory ?? "~"),
    title: name === id ? undefined : asText(name),
  };
}

function getResultStatus(text: string, isCommand: boolean, toolStatus: unknown): CallStatus | undefined {
  if (toolStatus === "failed" || toolStatus === "denied" || FAILURE_TEXT.test(text)) return "failed";
  if (!isCommand) return "ok";
  // The code is printed only if it is not 0.
  if (EXIT_CODE_LINE.test(text)) return "failed";
  return COMMAND_HEADER.test(text) ? "ok" : undefined;
}

/** Without a call ID, results follow in the order of the calls. Any other system message is a notice. */
function addToolResult(message: JsonObject, text: string, { pendingCalls }: GptmeParserState, sink: Sink): void {
  const callId = asText(message.call_id);
  const call = callId ? findScopedCall(pendingCalls, callId) : pendingCalls[0];
  if (!call || (!callId && (message.hide || message.pinned))) return;
  endCall(sink, pendingCalls, call.id, {
    output: call.command ? text.replace(COMMAND_HEADER, "").replace(OUTPUT_FENCE, "").trim() : text,
    status: getResultStatus(text, call.command !== undefined, asObject(message.metadata).tool_status),
  });
}

function parseMessage(message: JsonObject, state: GptmeParserState, sink: Sink): void {
  const text = asText(message.content) ?? "";
  const time = asTime(message.timestamp);
  const id = `${message.timestamp}:${Bun.hash.xxHash32(text)}`;
  if (text.trim() === INTERRUPT_TEXT) state.isAfterInterrupt = true;
  else if (message.role === "system") addToolResult(message, text, state, sink);
  else if (message.role === "user" && !message.hide && !text.startsWith("<system>")) {
    state.pendingCalls = [];
    sink.addTurn({ id, role: "user", text, time });
  } else if (message.role === "assistant") {
    const { thinking, prose, calls } = parseReply(text);
    state.pendingCalls = [];
    sink.addTurn({ id: `${id}:thinking`, role: "thinking", text: thinking, time });
    sink.addTurn({ id, role: "assistant", text: prose, time });
    for (const [index, call] of calls.entries()) {
      beginCall(sink, state.pendingCalls, { ...call, id: buildScopedId(id, call.id ?? `${index}`), time });
    }
  }
}

export const readConversation: SourceReader = (request, target) => {
  const session = readSessionInfo(request.source);
  target.selectSession(session);
  const readLines = createJsonlReader<GptmeParserState>({
    createState: () => ({ ...createPromptState(session), pendingCalls: [] }),
    parseRecord(message, state, sink) {
      if (typeof message.role !== "string") throw new InvalidRecordError();
      parseMessage(message, state, createPromptSink(sink, state));
    },
    // A conversation starts with several system messages.
    isExpectedEmpty: () => true,
  });
  return readLines(request, target);
};
