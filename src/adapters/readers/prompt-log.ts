/**
 * A prompt log is a harness's input history. It outlives the transcripts that the harness deletes, so it is read for
 * the sessions that have no transcript.
 */
import { isSetupCommand } from "../../core/title.ts";
import type { JsonObject } from "../../lib/json.ts";
import { logDebug } from "../../lib/log.ts";
import type { Sink, Source, SourceReader } from "../types.ts";
import { createJsonlReader } from "./jsonl.ts";
import { type WalkOptions, walkFiles } from "./walk.ts";

export interface LoggedPrompt {
  sessionId: string;
  text: string;
  time?: number;
  project?: string;
}

/** Called once per read, so that the function it returns can cache directory listings. */
export type TranscriptCheckFactory = (logPath: string) => (prompt: LoggedPrompt) => boolean;

/** A harness logs a session's first prompt shortly before it creates the transcript. */
const TRANSCRIPT_CREATION_GRACE_MS = 30_000;
const EXIT_COMMANDS = new Set(["exit", "quit"]);

/** `walkFiles` for use during a read. Discovery has already reported the unreadable directories. */
export function listTranscriptPaths(root: string, options: WalkOptions): string[] {
  return walkFiles({ reportSkipped: (path, reason) => logDebug(`skipped ${path}: ${reason}`) }, root, options);
}

/** A session of only setup commands never had a transcript, so those commands are left out. */
export function addLoggedPrompt(sink: Sink, { sessionId, text, time, project }: LoggedPrompt): void {
  const trimmedText = text.trim();
  if (isSetupCommand(trimmedText) || EXIT_COMMANDS.has(trimmedText)) return;
  if (time !== undefined && Math.abs(Date.now() - time) < TRANSCRIPT_CREATION_GRACE_MS) return;
  sink.selectSession({ id: sessionId, project, isPromptLog: true });
  if (trimmedText.startsWith("!")) sink.addTurn({ role: "cmd", text: trimmedText.slice(1).trim(), time });
  else sink.addTurn({ role: "user", text: trimmedText, time });
}

export function createPromptLogReader(
  parsePrompt: (record: JsonObject, source: Source) => LoggedPrompt | undefined,
  createTranscriptCheck: TranscriptCheckFactory,
): SourceReader {
  return (request, target) => {
    const hasTranscript = createTranscriptCheck(request.source.path);
    const readLog = createJsonlReader<{ lastIdWithTranscript?: string }>({
      createState: () => ({}),
      parseRecord(record, state, sink, source) {
        const prompt = parsePrompt(record, source);
        // The log grows with every prompt of the current session, which then needs no directory listing.
        if (!prompt || prompt.sessionId === state.lastIdWithTranscript) return;
        if (hasTranscript(prompt)) state.lastIdWithTranscript = prompt.sessionId;
        else addLoggedPrompt(sink, prompt);
      },
      isExpectedEmpty: () => true,
    });
    return readLog(request, target);
  };
}
