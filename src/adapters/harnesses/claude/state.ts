/** The state of Claude Code's parser, and the selection of the session that a record belongs to. */
import { basename } from "node:path";
import type { SessionInfo } from "../../../core/session.ts";
import type { Turn } from "../../../core/turn.ts";
import { asText, type JsonObject } from "../../../lib/json.ts";
import type { PromptState } from "../../formats/prompts.ts";
import type { PendingToolCalls, ToolResult } from "../../formats/tool-calls.ts";
import type { Sink, Source } from "../../types.ts";
import type { PromptQueue } from "./prompt-queue.ts";
import { isInSubagentsDirectory } from "./sidecars.ts";

export interface ClaudeParserState extends PromptState {
  sessionId?: string;
  /** Set if the whole file belongs to one subagent. */
  fileAgentId?: string;
  /** The subagent selected in the sink; null for the main session, undefined before either is selected. */
  agentId?: string | null;
  /** The latest subagent records that version 1.0 wrote into the parent's file, each with the root of its chain. */
  sidechainRoots: [uuid: string, rootUuid: string][];
  project?: string;
  branch?: string;
  titles: { custom?: string; generated?: string };
  /** Whether a prompt, a plan or a teammate's message has stated the main session's task. */
  hasTask?: boolean;
  /** Whether there was a record other than titles and bookkeeping. */
  hasConversationRecord?: boolean;
  pendingCalls: PendingToolCalls;
  /** The result of a fast tool is sometimes written a few records before its call. */
  earlyResults?: [callId: string, result: ToolResult][];
  promptQueue: PromptQueue;
  /** The ID of the `!` command whose output comes next. */
  userShellCallId?: string;
  /** Version 2.0 leaves warm-up agents that only greet, so an agent's first turns are buffered until it does more. */
  bufferedTurns?: Turn[];
  isIgnored?: boolean;
}

const MAX_SIDECHAIN_RECORDS = 64;
const AGENT_FILE_PREFIX = "agent-";
const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
/** Agents that the harness runs for itself, on a copy of the conversation. */
const INTERNAL_AGENT = /^a(?:prompt_suggestion|compact)-/;

export function createParserState({ path }: Source): ClaudeParserState {
  const name = basename(path, ".jsonl");
  const fileAgentId = name.startsWith(AGENT_FILE_PREFIX) ? name.slice(AGENT_FILE_PREFIX.length) : undefined;
  return {
    // Resume uses the file's name, and copied records may still have another session's ID.
    sessionId: UUID.test(name) && !isInSubagentsDirectory(path) ? name : undefined,
    fileAgentId,
    bufferedTurns: fileAgentId && !isInSubagentsDirectory(path) ? [] : undefined,
    isIgnored: INTERNAL_AGENT.test(fileAgentId ?? ""),
    sidechainRoots: [],
    titles: {},
    pendingCalls: [],
    promptQueue: [],
  };
}

/** Applies `fields` to the selected session. */
export function updateSession(
  { sessionId = "", agentId }: ClaudeParserState,
  sink: Sink,
  fields: Partial<SessionInfo>,
): void {
  const key = agentId ? { id: agentId, identity: sessionId, parent: sessionId } : { id: sessionId };
  sink.selectSession({ ...key, ...fields });
}

function resolveAgentId(record: JsonObject, state: ClaudeParserState): string | null {
  if (record.isSidechain !== true) return state.fileAgentId ?? null;
  const explicitId = asText(record.agentId) ?? state.fileAgentId;
  const uuid = asText(record.uuid);
  if (explicitId || !uuid) return explicitId ?? null;
  const rootUuid = state.sidechainRoots.findLast(([recordUuid]) => recordUuid === record.parentUuid)?.[1] ?? uuid;
  if (state.sidechainRoots.push([uuid, rootUuid]) > MAX_SIDECHAIN_RECORDS) state.sidechainRoots.shift();
  return rootUuid;
}

/** Selects the session of `record` in `sink`. Returns false if the record belongs to none. */
export function selectRecordSession(record: JsonObject, state: ClaudeParserState, sink: Sink): boolean {
  state.sessionId ??= asText(record.sessionId);
  if (!state.sessionId) return false;
  const agentId = resolveAgentId(record, state);
  const project = state.project ?? asText(record.cwd);
  // `HEAD` means a detached HEAD, or no repository.
  const branch = record.gitBranch === "HEAD" ? state.branch : (asText(record.gitBranch) ?? state.branch);
  if (agentId !== state.agentId || project !== state.project || branch !== state.branch) {
    Object.assign(state, { agentId, project, branch });
    updateSession(state, sink, { project, branch });
  }
  return true;
}
