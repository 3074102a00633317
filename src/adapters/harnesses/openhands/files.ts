/** Lists the event files of an OpenHands conversation. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readOptionalJson, readOptionalText } from "../../../lib/json.ts";
import { listDirectoryEntries } from "../../readers/walk.ts";
import type { DiscoveryContext } from "../../types.ts";

const EVENT_FILE_NAME = /^event-(\d+)-.*\.json$/;
/** This event can hold a copy of the conversation's state, with its credentials. */
const STATE_EVENT_KIND = /"kind":\s*"ConversationStateUpdateEvent"/;
/** A conversation without a prompt has fewer events than this. */
const MIN_EVENTS_FOR_CONTENT = 5;

const getEventNumber = (name: string): number => Number(EVENT_FILE_NAME.exec(name)?.[1]);

/** Returns the paths in the order of the events. */
export function listEventFiles(directory: string, names: string[] = readdirSync(directory)): string[] {
  return names
    .filter((name) => EVENT_FILE_NAME.test(name))
    .sort((first, second) => getEventNumber(first) - getEventNumber(second))
    .map((name) => join(directory, name));
}

/** An event's kind is its last field, so the kind of an incomplete file is unknown. */
function isArchivable(path: string): boolean {
  const text = readOptionalText(path) ?? "";
  return text.trimEnd().endsWith("}") && !STATE_EVENT_KIND.test(text);
}

/** The archive lists a source's sessions only when that file changes, so the file must be one that yields a turn. */
export function findFirstMessageFile(discovery: DiscoveryContext, directory: string): string | undefined {
  const paths = listEventFiles(
    directory,
    listDirectoryEntries(discovery, directory).map(({ name }) => name),
  );
  const messagePath = paths.find((path) => readOptionalJson(path).kind === "MessageEvent");
  if (!messagePath && paths.length >= MIN_EVENTS_FOR_CONTENT)
    discovery.reportSkipped(directory, `unknown format: no message found in ${paths.length} events`);
  return messagePath;
}

export function listArchivableEventFiles(directory: string): string[] {
  return listEventFiles(directory).filter(isArchivable);
}
