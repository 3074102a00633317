/** Parses the chats in a workspace file, and the task logs of those that an agent ran. Messages have no times. */
import { basename, dirname, join } from "node:path";
import {
  asObject,
  asObjects,
  asText,
  asTime,
  type JsonObject,
  readOptionalText,
  readText,
  tryParseJson,
} from "../../../lib/json.ts";
import { logDebug } from "../../../lib/log.ts";
import type { ReadRequest, Sink, Source } from "../../types.ts";
import { addBlock } from "../junie/blocks.ts";
import { CHATS_COMPONENT } from "./paths.ts";

/** The agents whose own transcripts hark reads. */
const DELEGATED_AGENT = /^acp\.registry\.(?:junie|claude-acp|codex-acp|github-copilot|cline|kilo|opencode):/;

const listChildren = (element: unknown, tag: string): JsonObject[] => asObjects([asObject(element)[tag]].flat());
const findNamedChild = (element: unknown, name: string, tag = "option"): JsonObject =>
  asObject(listChildren(element, tag).find((child) => child["@name"] === name));
const getOptionValue = (element: unknown, name: string): string | undefined =>
  asText(findNamedChild(element, name)["@value"]);
const getSimpleClassName = (qualifiedName: unknown): string | undefined => String(qualifiedName).split(".").at(-1);

function listChats(workspacePath: string): JsonObject[] {
  const component = findNamedChild(
    asObject(Bun.XML.parse(readText(workspacePath))).project,
    CHATS_COMPONENT,
    "component",
  );
  return listChildren(findNamedChild(component, "chats").list, "SerializedChat").filter((chat) =>
    getOptionValue(chat, "uid"),
  );
}

/** Returns the paths of the chat's task log, and of the file that names the agent which ran it. */
function getTaskPaths(workspacePath: string, chat: JsonObject): [events: string, agent: string] {
  const stem = join(dirname(dirname(workspacePath)), "aia-task-history", basename(String(getOptionValue(chat, "uid"))));
  return [`${stem}.events`, `${stem}.agentsession`];
}

export function listTaskFiles({ path }: Source): string[] {
  try {
    return listChats(path).flatMap((chat) => getTaskPaths(path, chat));
  } catch (error) {
    logDebug(`cannot list the chats in ${path}`, error);
    return [];
  }
}

/** A workspace file is named by an ID, which `recentProjects.xml` maps to the project's path. */
function findProject({ path, metadata: userHome = "~" }: Source): string | undefined {
  const xml = readOptionalText(join(dirname(dirname(path)), "options", "recentProjects.xml"));
  const application = xml && asObject(Bun.XML.parse(xml)).application;
  const projects = findNamedChild(findNamedChild(application, "RecentProjectsManager", "component"), "additionalInfo");
  const entry = listChildren(projects.map, "entry").find(
    ({ value }) => asObject(asObject(value).RecentProjectMetaInfo)["@projectWorkspaceId"] === basename(path, ".xml"),
  );
  return asText(entry?.["@key"])?.replace("$USER_HOME$", () => userHome);
}

/** After a version line, each line is a JSON record in base64. A Markdown block is sent in pieces. */
function addTaskLog(sink: Sink, log: string): void {
  const blocksByStep = new Map<unknown, JsonObject>();
  for (const line of log.split("\n").slice(1).filter(Boolean)) {
    const record = asObject(tryParseJson(Buffer.from(line, "base64").toString()));
    const block = asObject(record.event);
    if (getSimpleClassName(record.type) === "ChatSessionUserPromptEvent")
      blocksByStep.set(Symbol(), { prompt: record.prompt });
    else if (typeof block.textChunk !== "string") blocksByStep.set(block.stepId, block);
    else
      blocksByStep.set(block.stepId, {
        ...block,
        text: `${blocksByStep.get(block.stepId)?.text ?? ""}${block.textChunk}`,
      });
  }
  for (const block of blocksByStep.values()) {
    if (block.kind) addBlock(sink, getSimpleClassName(block.kind), block);
    else sink.addTurn({ role: "user", text: asText(block.prompt) ?? "" });
  }
}

function addMessages(sink: Sink, chat: JsonObject): void {
  for (const message of listChildren(findNamedChild(chat, "messages").list, "SerializedChatMessage")) {
    const role = getOptionValue(message, "author") === "Assistant" ? "assistant" : "user";
    // A prompt is keyed by its text, like its copy in a task log.
    const id = role === "assistant" ? getOptionValue(message, "uid") : undefined;
    sink.addTurn({ id, role, text: getOptionValue(message, "displayContent") ?? "" });
  }
}

export async function readChats({ source }: ReadRequest, sink: Sink): Promise<void> {
  const project = findProject(source);
  for (const chat of listChats(source.path)) {
    const [taskLog, agent] = getTaskPaths(source.path, chat).map(readOptionalText);
    if (DELEGATED_AGENT.test(agent ?? "")) continue;
    const statistics = findNamedChild(chat, "statisticInformation").ChatStatisticInformation;
    sink.selectSession({
      id: String(getOptionValue(chat, "uid")),
      project,
      title: getOptionValue(findNamedChild(chat, "title").SerializedChatTitle, "text"),
      started: asTime(Number(getOptionValue(statistics, "timestamp"))),
      updated: asTime(Number(getOptionValue(chat, "modifiedAt"))),
    });
    if (taskLog) addTaskLog(sink, taskLog);
    else addMessages(sink, chat);
  }
}
