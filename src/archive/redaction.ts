/**
 * A file that many sessions share, such as a title list, is archived without the lines of the
 * excluded ones. The adapter checks the result, so that a format in which lines depend on each other cannot leak.
 */
import { createReadStream, createWriteStream, statSync, utimesSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Adapter, Source } from "../adapters/types.ts";
import type { ExcludableSession, Exclusions } from "../core/exclusions.ts";
import { getSessionKey } from "../core/session-key.ts";
import { getNativeKey } from "../core/turn-key.ts";
import { isUnwritableError } from "../lib/errors.ts";
import { logDebug } from "../lib/log.ts";
import type { ArchivedSession } from "./manifest.ts";
import { createPartialSink } from "./replay.ts";

const NEWLINE = 0x0a;
const JSON_STRING = /"((?:[^"\\]|\\.)*)"/g;

export interface RedactionRequest {
  adapter: Adapter;
  exclusions: Exclusions;
  /** A readable copy of the file, or the file itself. */
  source: Source;
  originalPath: string;
}

interface ExcludedContent {
  sessionIds: Set<string>;
  /** The titles of excluded sessions, by the native ID of the turn that they name. */
  titlesByTurnId: Map<string, Set<string>>;
  retainedTurnCount: number;
}

/** Whether a file that reports `sessions` belongs to excluded sessions alone, so that nothing of it is worth keeping. */
export function isWhollyExcluded(exclusions: Exclusions, harness: string, sessions: ArchivedSession[]): boolean {
  const sessionsWithTurns = sessions.filter(({ hasTurns }) => hasTurns);
  const owners = sessionsWithTurns.length > 0 ? sessionsWithTurns : sessions;
  return owners.length > 0 && owners.every((session) => exclusions.isExcluded(harness, session));
}

async function findExcludedContent(request: RedactionRequest): Promise<ExcludedContent> {
  const { adapter, exclusions, source, originalPath } = request;
  const content: ExcludedContent = { sessionIds: new Set(), titlesByTurnId: new Map(), retainedTurnCount: 0 };
  const sessionsByKey = new Map<string, ExcludableSession & { turnCount: number }>();
  let currentSession = { turnCount: 0 };
  const sink = createPartialSink({
    selectSession({ id, identity, parent, project }) {
      const key = getSessionKey(adapter.name, { id, identity });
      const session = sessionsByKey.get(key) ?? { id, identity, turnCount: 0 };
      session.parent = parent || session.parent;
      session.project = project || session.project;
      sessionsByKey.set(key, session);
      currentSession = session;
    },
    addTurn() {
      currentSession.turnCount++;
    },
    setTitleByTurnId(turnId, title) {
      if (!exclusions.isTitleExcluded(getNativeKey(turnId), originalPath)) return;
      content.titlesByTurnId.set(turnId, (content.titlesByTurnId.get(turnId) ?? new Set<string>()).add(title));
    },
  });
  await adapter.transcripts.readSource({ source, cursor: undefined, fullScan: true }, sink);
  for (const session of sessionsByKey.values()) {
    if (exclusions.isExcluded(adapter.name, session)) content.sessionIds.add(session.id);
    else content.retainedTurnCount += session.turnCount;
  }
  return content;
}

function isContentEmpty({ sessionIds, titlesByTurnId }: ExcludedContent): boolean {
  return sessionIds.size === 0 && titlesByTurnId.size === 0;
}

/** Matches whole JSON strings. A fork repeats the turn IDs of its original, so a title line must have both. */
function isExcludedLine(line: Buffer, { sessionIds, titlesByTurnId }: ExcludedContent): boolean {
  const text = line.toString();
  const strings = Array.from(text.matchAll(JSON_STRING), ([, value = ""]) => value);
  if (strings.some((value) => sessionIds.has(value))) return true;
  const titles = strings.flatMap((value) => [...(titlesByTurnId.get(value) ?? [])]);
  return titles.some((title) => text.includes(JSON.stringify(title)));
}

/** Yields the retained lines, byte for byte. An unterminated last line is dropped, since it may lack its ID yet. */
async function* filterLines(chunks: AsyncIterable<Buffer>, content: ExcludedContent): AsyncGenerator<Buffer> {
  let lineParts: Buffer[] = [];
  for await (const chunk of chunks) {
    const retainedLines: Buffer[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE) + 1; end > 0; end = chunk.indexOf(NEWLINE, start) + 1) {
      const line = Buffer.concat([...lineParts, chunk.subarray(start, end)]);
      if (!isExcludedLine(line, content)) retainedLines.push(line);
      lineParts = [];
      start = end;
    }
    lineParts.push(chunk.subarray(start));
    yield Buffer.concat(retainedLines);
  }
}

/**
 * Writes the file without its excluded lines to `targetPath`, which must end with the original path. Returns "clean"
 * without writing if nothing in the file is excluded, and "inseparable" if its format does not allow the removal.
 */
export async function writeRedactedCopy(
  request: RedactionRequest,
  targetPath: string,
): Promise<"clean" | "redacted" | "inseparable"> {
  const { source, originalPath } = request;
  try {
    const content = await findExcludedContent(request);
    if (isContentEmpty(content)) return "clean";
    if (!originalPath.endsWith(".jsonl")) return "inseparable";
    await pipeline(
      createReadStream(source.path),
      (chunks: AsyncIterable<Buffer>) => filterLines(chunks, content),
      createWriteStream(targetPath, { mode: 0o600 }),
    );
    utimesSync(targetPath, new Date(), statSync(source.path).mtime);
    const remainder = await findExcludedContent({
      ...request,
      source: { path: targetPath, metadata: source.metadata },
    });
    // With a session's header line removed, its turns could be attributed to another session.
    const isSeparated = isContentEmpty(remainder) && remainder.retainedTurnCount <= content.retainedTurnCount;
    return isSeparated ? "redacted" : "inseparable";
  } catch (error) {
    if (isUnwritableError(error)) throw error;
    logDebug(`cannot redact ${originalPath}`, error);
    return "inseparable";
  }
}
