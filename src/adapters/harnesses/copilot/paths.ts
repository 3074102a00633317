/** The file names and paths that both discovery and parsing use. */

export const EVENTS_FILE = "events.jsonl";

export const getWorkspacePath = (eventsPath: string): string =>
  `${eventsPath.slice(0, -EVENTS_FILE.length)}workspace.yaml`;
