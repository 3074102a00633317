/** The data exports of chat services. Their conversations have no file on disk: `--import` indexes and archives them. */
import { asObject, type JsonObject, readJson } from "../../lib/json.ts";
import type { Adapter, Sink } from "../types.ts";

export interface ConversationHeader {
  id: string | undefined;
  /** Milliseconds since the epoch. */
  updated: number | undefined;
}

/** The format of one element of an export's `conversations.json`. */
export interface ConversationFormat {
  /** Returns undefined if `conversation` is not in this format. */
  readHeader(conversation: JsonObject): ConversationHeader | undefined;
  parseConversation(conversation: JsonObject, sink: Sink): void;
}

interface ChatService extends Pick<Adapter, "name" | "label" | "version"> {
  /** Followed by a conversation's ID, it is the conversation's URL, which hark stores as the transcript's path. */
  urlPrefix: string;
  loadFormat(): Promise<ConversationFormat>;
}

export type ChatExportAdapter = Adapter & ChatService;

function getOpenUrlArgv(url: string): string[] {
  if (process.platform === "win32") return ["explorer", url];
  return [process.platform === "darwin" ? "open" : "xdg-open", url];
}

function createChatExportAdapter(service: ChatService): ChatExportAdapter {
  return {
    ...service,
    verification: { basis: "otherReaders" },
    environmentVariables: [],
    transcripts: {
      getTranscriptDirectories: () => [],
      findSources: () => [],
      // The source is a temporary file with one conversation, from an import or from the archive.
      readSource: async ({ source }, sink) =>
        (await service.loadFormat()).parseConversation(asObject(readJson(source.path)), sink),
    },
    resume: { getResumeArgv: ({ id }) => getOpenUrlArgv(service.urlPrefix + encodeURIComponent(id)) },
  };
}

export const CHAT_EXPORT_ADAPTERS: ChatExportAdapter[] = [
  createChatExportAdapter({
    name: "chatgpt",
    label: "ChatGPT",
    version: 1,
    urlPrefix: "https://chatgpt.com/c/",
    loadFormat: () => import("./chatgpt.ts"),
  }),
  createChatExportAdapter({
    name: "claude-ai",
    label: "Claude.ai",
    version: 1,
    urlPrefix: "https://claude.ai/chat/",
    loadFormat: () => import("./claude-ai.ts"),
  }),
];

export function isChatExport(harness: string): boolean {
  return CHAT_EXPORT_ADAPTERS.some(({ name }) => name === harness);
}
