/** Reads `history.jsonl`, the only record of sessions that Claude Code deleted before hark was installed. */
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { asObject, asText, asTime, type JsonObject } from "../../../lib/json.ts";
import { DAY_MS } from "../../../lib/time.ts";
import { createPromptLogReader, type LoggedPrompt, listTranscriptPaths } from "../../readers/prompt-log.ts";

const PASTE_PLACEHOLDER = /\[Pasted text #(\d+)[^\]\n]{0,40}\]/g;
const SYNTHETIC_ID_PREFIX = "prompts-";
/** How long after a prompt its transcript is assumed to have been last written. */
const MAX_SESSION_DURATION_MS = 7 * DAY_MS;

/** Old entries have no session ID, and are grouped by project and UTC day. */
function buildSyntheticId(project: string, time: number): string {
  return SYNTHETIC_ID_PREFIX + Bun.hash.xxHash64(`${project}\0${Math.floor(time / DAY_MS)}`).toString(16);
}

function parsePrompt(record: JsonObject): LoggedPrompt | undefined {
  const display = asText(record.display);
  const project = asText(record.project);
  const time = asTime(record.timestamp);
  const sessionId = asText(record.sessionId) ?? (project && time ? buildSyntheticId(project, time) : undefined);
  if (!display || !sessionId) return undefined;
  const pastes = asObject(record.pastedContents);
  const text = display.replace(
    PASTE_PLACEHOLDER,
    (placeholder, pasteId) => asText(asObject(pastes[pasteId]).content) ?? placeholder,
  );
  return { sessionId, text, time, project };
}

function listTranscripts(directory: string, maxDepth: number): string[] {
  return listTranscriptPaths(directory, { maxDepth, includeFile: (name) => name.endsWith(".jsonl") });
}

function createTranscriptCheck(logPath: string): (prompt: LoggedPrompt) => boolean {
  const projectsDirectory = join(dirname(logPath), "projects");
  const modifiedTimesByDirectory = new Map<string, number[]>();
  let transcriptNames: Set<string> | undefined;
  return ({ sessionId, project = "", time = 0 }) => {
    const directory = join(projectsDirectory, project.replace(/[^A-Za-z0-9]/g, "-"));
    if (sessionId.startsWith(SYNTHETIC_ID_PREFIX)) {
      const modifiedTimes =
        modifiedTimesByDirectory.get(directory) ??
        listTranscripts(directory, 0).map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
      modifiedTimesByDirectory.set(directory, modifiedTimes);
      return modifiedTimes.some((modified) => modified >= time && modified < time + MAX_SESSION_DURATION_MS);
    }
    const name = `${sessionId}.jsonl`;
    if (!transcriptNames && existsSync(join(directory, name))) return true;
    // A session can be resumed from another project, and long directory names are truncated.
    transcriptNames ??= new Set(listTranscripts(projectsDirectory, 1).map((path) => basename(path)));
    return transcriptNames.has(name);
  };
}

export const readPromptLog = createPromptLogReader(parsePrompt, createTranscriptCheck);
