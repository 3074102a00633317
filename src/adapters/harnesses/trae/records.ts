/** Converts TRAE CLI's records to Codex's. It stores an item in up to five kinds of record, depending on its version. */
import {
  asObject,
  asObjects,
  asText,
  getContentText,
  isObject,
  type JsonObject,
  tryParseJson,
} from "../../../lib/json.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import type { CodexParserState } from "../codex/messages.ts";
import { createSourceReader } from "../codex/readers.ts";
import { rolloutRecords } from "../codex/records.ts";

export { listForkBases } from "../codex/readers.ts";

interface TraeParserState extends CodexParserState {
  /** The latest items, each with the kinds of record in which it has appeared. */
  recentItems: { hash: number; recordKinds: string[] }[];
}

/** `view` is the type of the Codex record that would hold `item`. */
interface StoredItem {
  item: JsonObject;
  view: "response_item" | "event_msg";
  recordKind: string;
}

const MAX_RECENT_ITEMS = 128;
const PROMPT_TYPES: unknown[] = ["user_message", "UserMessage"];
const REPLY_TYPES: unknown[] = ["agent_message", "AgentMessage"];

/** Returns undefined for a record that holds no items. */
function listItems({ type, payload: storedPayload }: JsonObject): StoredItem[] | undefined {
  const payload = asObject(storedPayload);
  if (type === "response_item") return [{ item: payload, view: type, recordKind: type }];
  if (type === "event_msg") {
    const isWrapped = payload.type === "item_completed";
    return [{ item: isWrapped ? asObject(payload.item) : payload, view: type, recordKind: String(payload.type) }];
  }
  if (type !== "history_mutation") return undefined;
  // A `replace` mutation repeats the history after a compaction.
  if (payload.operation === "replace") return [];
  return [
    ...asObjects(payload.items).map((item): StoredItem => ({ item, view: "response_item", recordKind: type })),
    ...asObjects(payload.display_completions).map(
      ({ item }): StoredItem => ({ item: asObject(item), view: "event_msg", recordKind: "display" }),
    ),
  ];
}

/** Gives every message the form of a UI event, so that Codex's own pairing of two views never applies. */
function normalizeItem(stored: StoredItem): StoredItem | undefined {
  const { item, view } = stored;
  const toEvent = (type: string): StoredItem => ({
    ...stored,
    view: "event_msg",
    item: { type, message: getContentText(item.message ?? item.content) },
  });
  if (view === "event_msg" && PROMPT_TYPES.includes(item.type)) return toEvent("user_message");
  if (view === "event_msg" && REPLY_TYPES.includes(item.type)) return toEvent("agent_message");
  // The model's input mixes prompts with injected text that has no marker.
  if (item.type === "message") return item.role === "assistant" ? toEvent("agent_message") : undefined;
  const args = item.type === "custom_tool_call" && item.name === "exec" && tryParseJson(item.input);
  return isObject(args) ? { ...stored, item: { ...item, input: args } } : stored;
}

/** Returns false if another kind of record already had this item. A repeat in the same kind is a new item. */
function registerItem({ recentItems }: TraeParserState, { item, recordKind }: StoredItem): boolean {
  const key = asText(item.call_id) ?? asText(item.message)?.replace(/\s+/g, "") ?? asText(item.id);
  if (!key) return true;
  const hash = Bun.hash.xxHash32(`${item.type} ${key}`);
  const recentItem = recentItems.findLast((candidate) => candidate.hash === hash);
  if (recentItem && !recentItem.recordKinds.includes(recordKind)) {
    recentItem.recordKinds.push(recordKind);
    return false;
  }
  if (recentItems.push({ hash, recordKinds: [recordKind] }) > MAX_RECENT_ITEMS) recentItems.shift();
  return true;
}

export const readSource = createSourceReader(
  createJsonlReader<TraeParserState>({
    shouldSkipLine: rolloutRecords.shouldSkipLine,
    createState: (source) => ({ ...rolloutRecords.createState(source), recentItems: [] }),
    parseRecord(record, state, sink, source) {
      const items = listItems(record);
      if (!items) rolloutRecords.parseRecord(record, state, sink, source);
      for (const stored of items?.map(normalizeItem) ?? []) {
        if (stored && registerItem(state, stored))
          rolloutRecords.parseRecord({ ...record, type: stored.view, payload: stored.item }, state, sink, source);
      }
    },
  }),
);
