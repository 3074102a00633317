/** Parses a Junie event log. */
import { basename, dirname, join } from "node:path";
import type { SessionInfo } from "../../../core/session.ts";
import { asObject, asText, asTime, type JsonObject, readOptionalJson, tryParseJson } from "../../../lib/json.ts";
import { createPromptSink, type PromptState } from "../../formats/prompts.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import { getSessionListEntry } from "../../readers/session-list.ts";
import type { Sink, Source } from "../../types.ts";
import { addBlock, stripHookContext } from "./blocks.ts";
import { getStatePath } from "./paths.ts";

/** Keeps the cursor small. A later step is replaced by its repetition, at no loss but its time. */
const MAX_TRACKED_STEPS = 1000;

interface JunieParserState extends PromptState {
  session?: SessionInfo;
  time?: number;
  hasPrompt?: boolean;
  /** The steps already emitted in the current task, which sends all of them again when it ends. */
  stepIds: string[];
}

function readSessionInfo({ path }: Source): SessionInfo {
  const directory = dirname(path);
  const id = basename(directory);
  const entry = getSessionListEntry(join(dirname(directory), "index.jsonl"), "sessionId", id);
  return { id, project: asText(entry.projectDir), title: asText(entry.taskName), started: asTime(entry.createdAt) };
}

/** A headless run logs no prompt: its task is the issue description in `state.json`. */
function addHeadlessTask(state: JunieParserState, sink: Sink, { path }: Source): void {
  const { blob } = asObject(asObject(readOptionalJson(getStatePath(path)).event).agentEvent);
  const text = stripHookContext(asObject(asObject(asObject(tryParseJson(blob)).lastAgentState).issue).description);
  if (text) sink.addTurn({ role: "user", text, time: state.session?.started ?? state.time });
  state.hasPrompt = text !== "";
}

function parseRecord(record: JsonObject, state: JunieParserState, target: Sink, source: Source): void {
  const sink = createPromptSink(target, state);
  if (!state.session) {
    state.session = readSessionInfo(source);
    sink.selectSession(state.session);
  }
  const { session } = state;
  state.time = asTime(record.timestampMs) ?? state.time;
  const { agentEvent, state: taskState } = asObject(record.event);
  const block = asObject(agentEvent);
  const stepId = asText(block.stepId);
  if (record.kind === "UserPromptEvent") {
    sink.addTurn({
      id: asText(record.requestId),
      role: "user",
      text: stripHookContext(record.prompt),
      time: state.time,
    });
    state.hasPrompt = true;
  } else if (record.kind === "TaskStartedEvent") {
    state.stepIds = [];
    if (!state.hasPrompt) addHeadlessTask(state, sink, source);
  } else if (block.kind === "AgentTaskNameUpdatedEvent" && !session.title) {
    session.title = asText(block.name);
    sink.selectSession(session);
  } else if (block.kind === "CurrentDirectoryUpdatedEvent" && !session.project) {
    session.project = asText(block.currentDirectory);
    sink.selectSession(session);
  } else if (stepId) {
    const isNewStep = !state.stepIds.includes(stepId);
    if (isNewStep && state.stepIds.length < MAX_TRACKED_STEPS) state.stepIds.push(stepId);
    // A repeated block would only give its turns the time at which the task ended.
    if (isNewStep || taskState !== "COMPLETED") addBlock(sink, block.kind, block, state.time);
    if (block.cancelled === true) state.isAfterInterrupt = true;
  }
}

export const readEventLog = createJsonlReader<JunieParserState>({
  createState: () => ({ stepIds: [] }),
  parseRecord,
  finishRead(state, sink, source) {
    if (!state.session) return;
    sink.selectSession(readSessionInfo(source));
    if (!state.hasPrompt) addHeadlessTask(state, sink, source);
  },
});
