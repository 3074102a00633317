/** The differences between OpenClaw's entries and pi's. */
import { asObject, asText, getContentText, type JsonObject } from "../../../lib/json.ts";
import { getCallStatus } from "../../formats/call-status.ts";
import { toContentBlocks } from "../../formats/messages.ts";
import { startsWithAny } from "../../formats/tags.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import { createPiFormat, type PiParserState, TOOLS } from "../pi/records.ts";

const OPENCLAW_TOOLS: ToolNames = { ...TOOLS, shell: ["exec", "bash"] };
const INTERNAL_CONTEXT = /<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>[\s\S]*?(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|$)/g;
/** A chat channel's metadata: a marked heading, and a fenced JSON block. */
const CHANNEL_METADATA = /^.*(?:⟦openclaw:ctx⟧|\(untrusted[^)\n]*\):)\n```json\n[\s\S]*?\n```\s*/gm;
const TIMESTAMP_PREFIX = /^\[[A-Za-z]{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\] */;
const SUBAGENT_PREAMBLE = /^\[Subagent Context\][\s\S]*\n\[Subagent Task\]:?\s*/;
const INJECTED_PREFIXES = [
  "[OpenClaw ",
  "[Subagent Context]",
  "[Inter-session message",
  "Read HEARTBEAT.md if it exists",
];
const SILENT_REPLIES = new Set(["HEARTBEAT_OK", "NO_REPLY"]);

function extractUserText(content: unknown): string {
  const body = getContentText(content).replace(INTERNAL_CONTEXT, "").replace(CHANNEL_METADATA, "").trim();
  const text = body.replace(TIMESTAMP_PREFIX, "").replace(SUBAGENT_PREAMBLE, "");
  return startsWithAny(text, INJECTED_PREFIXES) ? "" : text;
}

function cleanMessage(message: JsonObject, { taskSession }: PiParserState): JsonObject | undefined {
  if (message.role === "user") {
    const isTyped = (asObject(message.provenance).kind ?? "external_user") === "external_user";
    return isTyped || taskSession ? { ...message, content: extractUserText(message.content) } : undefined;
  }
  if (message.role !== "assistant") return message;
  // This is a second copy of a reply that was sent to a chat channel.
  if (message.model === "delivery-mirror") return undefined;
  const content = toContentBlocks(message.content).filter(
    ({ text }) => !SILENT_REPLIES.has(asText(text)?.trim() ?? ""),
  );
  return { ...message, content };
}

export const entryFormat = createPiFormat({
  cleanMessage,
  describeCall: (tool, input) => describeCall(OPENCLAW_TOOLS, tool, input),
  parseResultDetails: ({ isError, details }, call) => ({
    status: getCallStatus(call, isError, asObject(details).exitCode),
  }),
});

export const readSession = createJsonlReader(entryFormat);
