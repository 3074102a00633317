/** Reads a Grok session directory: one of its two logs, and the metadata in `summary.json`. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type SessionInfo, TITLE_RANK } from "../../../core/session.ts";
import { asObject, asText, asTime, readOptionalJson, readOptionalText } from "../../../lib/json.ts";
import { logDebug } from "../../../lib/log.ts";
import { createPromptSink, createPromptState } from "../../formats/prompts.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import type { Source } from "../../types.ts";
import { parseChatItem } from "./chat-history.ts";
import { CHAT_HISTORY_FILE, SUMMARY_FILE } from "./paths.ts";
import type { GrokLogState } from "./records.ts";
import { flushPendingMessage, parseUpdate } from "./updates.ts";

interface GrokParserState extends GrokLogState {
  sessionEmitted?: boolean;
  hasTimestamps?: boolean;
  parentId?: string;
}

function listEntryNames(directory: string): string[] {
  try {
    return existsSync(directory) ? readdirSync(directory) : [];
  } catch (error) {
    logDebug(`cannot list ${directory}`, error);
    return [];
  }
}

const listEntryPaths = (directory: string): string[] => listEntryNames(directory).map((name) => join(directory, name));

/** The directory's name is the percent-encoded path. A long path is replaced by a slug and a hash, and stored in `.cwd`. */
export function readProjectPath(projectDirectory: string): string | undefined {
  const longPath = readOptionalText(join(projectDirectory, ".cwd"))?.trim();
  const name = basename(projectDirectory);
  if (longPath || !name.includes("%")) return longPath;
  try {
    return decodeURIComponent(name);
  } catch (error) {
    logDebug(`cannot decode the name of ${projectDirectory}`, error);
    return undefined;
  }
}

/** Only the parent records the link. IDs sort by time, so the search starts at the nearest earlier session. */
function findParentId(sessionDirectory: string): string | undefined {
  const childId = basename(sessionDirectory);
  const ownProjectDirectory = dirname(sessionDirectory);
  for (const projectDirectory of new Set([ownProjectDirectory, ...listEntryPaths(dirname(ownProjectDirectory))])) {
    const descendingIds = listEntryNames(projectDirectory).sort().reverse();
    const candidateIds = [...descendingIds.filter((id) => id < childId), ...descendingIds.filter((id) => id > childId)];
    const parentId = candidateIds.find((id) => existsSync(join(projectDirectory, id, "subagents", childId)));
    if (parentId) return parentId;
  }
  return undefined;
}

/** Caches the parent's ID in `state`, since finding it lists many directories. */
function readSessionInfo(state: GrokParserState, logPath: string): SessionInfo {
  const directory = dirname(logPath);
  const summary = readOptionalJson(join(directory, SUMMARY_FILE));
  if (asText(summary.session_kind)?.startsWith("subagent")) {
    state.parentId ??= findParentId(directory) ?? asText(summary.parent_session_id);
  }
  return {
    id: state.sessionId,
    parent: state.parentId,
    project: asText(asObject(summary.info).cwd) ?? readProjectPath(dirname(directory)),
    branch: asText(summary.head_branch),
    title: asText(summary.generated_title) ?? asText(summary.session_summary),
    titleRank: summary.title_is_manual ? TITLE_RANK.custom : TITLE_RANK.default,
    started: asTime(summary.forked_at) ?? asTime(summary.created_at),
    updated: asTime(summary.updated_at),
  };
}

export const readSessionLog = createJsonlReader<GrokParserState>({
  createState({ path }) {
    const directory = dirname(path);
    const sessionId = asText(asObject(readOptionalJson(join(directory, SUMMARY_FILE)).info).id) ?? basename(directory);
    return { sessionId, pendingCalls: [], countsByHash: {}, textCount: 0 };
  },
  parseRecord(record, state, sink, { path }) {
    if (!state.sessionEmitted) {
      const session = readSessionInfo(state, path);
      sink.selectSession(session);
      Object.assign(state, createPromptState(session));
      state.sessionEmitted = true;
    }
    state.hasTimestamps ||= record.timestamp !== undefined;
    const promptSink = createPromptSink(sink, state);
    if (path.endsWith(CHAT_HISTORY_FILE)) parseChatItem(record, state, promptSink);
    else parseUpdate(record, dirname(path), state, promptSink);
  },
  finishRead(state, sink, { path }) {
    if (!state.sessionEmitted) return;
    flushPendingMessage(state, createPromptSink(sink, state));
    const session = readSessionInfo(state, path);
    if (!state.hasTimestamps) session.updated ??= asTime(statSync(path).mtimeMs);
    sink.selectSession(session);
  },
});

export function listSessionSidecars({ path }: Source): string[] {
  const directory = dirname(path);
  const sidecars = [
    join(directory, CHAT_HISTORY_FILE),
    join(dirname(directory), ".cwd"),
    ...listEntryPaths(join(directory, "compaction_checkpoints")),
    ...listEntryPaths(join(directory, "subagents")).map((childDirectory) => join(childDirectory, "meta.json")),
  ];
  return sidecars.filter((sidecar) => sidecar !== path && existsSync(sidecar));
}
