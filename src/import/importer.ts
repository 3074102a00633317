/** Writes to the index the sessions that only another search tool still has. */
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { createForwardingSink } from "../adapters/formats/sinks.ts";
import { findAdapter } from "../adapters/registry.ts";
import type { Adapter } from "../adapters/types.ts";
import { readUnpackedTranscript } from "../archive/replay.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import type { ProgressCallback } from "../core/progress.ts";
import { getSessionKey } from "../core/session-key.ts";
import { ingestOfflineSource, type OfflineSource, withWriter } from "../ingest/with-writer.ts";
import { getErrorCode, getErrorMessage } from "../lib/errors.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import { findSessionsByRefOrId } from "../store/sessions.ts";
import { findSource } from "../store/sources.ts";
import type { Writer } from "../store/writer.ts";
import { withUnpackedCopy } from "./copies.ts";
import type { ExternalSession } from "./external-session.ts";

const SESSIONS_PER_COMMIT = 50;

class EmptyTranscriptError extends Error {}

/** Whether the transcript is deleted or, for a database that hark reads, may no longer hold the session. */
export function mayBeDeleted({ harness, path, isSharedSource }: ExternalSession): boolean {
  return !existsSync(path) || (isSharedSource === true && findAdapter(harness) !== undefined);
}

function isSessionIndexed(store: Store, { harness, info }: ExternalSession): boolean {
  return findSessionsByRefOrId(store, info.id, "prefix").some(
    (row) => row.harness === harness && (row.nativeId === info.id || harness === "gemini"),
  );
}

/** A source's row outlives the removal of its sessions, so this also holds for a forgotten session. */
function wasSourceRead(store: Store, { harness, path, isSharedSource }: ExternalSession): boolean {
  return !isSharedSource && findSource(store, harness, path) !== undefined;
}

function canSpanFiles({ harness }: ExternalSession): boolean {
  return findAdapter(harness)?.transcripts.getGroupKey !== undefined;
}

function toOfflineSource({ harness, path, modified = Date.now() }: ExternalSession): OfflineSource {
  return { harness, path, modifiedMs: modified };
}

/** Older Claude Code versions started subagents only to warm the prompt cache. navcom stores just their greeting. */
function isWarmUpSubagent({ harness, path, readTurns }: ExternalSession): boolean {
  if (harness !== "claude" || !basename(path).startsWith("agent-")) return false;
  const [firstTurn, secondTurn] = readTurns();
  return firstTurn?.text === "Warmup" || secondTurn === undefined;
}

async function importIndexedText(writer: Writer, session: ExternalSession): Promise<void> {
  if (isWarmUpSubagent(session)) return;
  await ingestOfflineSource(writer, toOfflineSource(session), async (sink) => {
    sink.selectSession(session.info);
    for (const turn of session.readTurns()) {
      sink.addTurn(turn);
      await sink.saveCheckpoint(undefined);
    }
  });
}

/** Throws EmptyTranscriptError, with nothing written, if the adapter finds no turn in the file at `copy.path`. */
async function importUnpackedCopy(
  writer: Writer,
  adapter: Adapter,
  session: ExternalSession,
  copy: { path: string; tempRoot: string },
): Promise<void> {
  await ingestOfflineSource(writer, toOfflineSource(session), async (targetSink) => {
    let hasTurns = false;
    const sink = createForwardingSink(targetSink, () => {});
    sink.addTurn = (turn) => {
      hasTurns = true;
      targetSink.addTurn(turn);
    };
    sink.saveCheckpoint = async () => {
      if (hasTurns) await targetSink.saveCheckpoint(undefined);
    };
    const findRecordedSession = () => ({ project: session.info.project });
    await readUnpackedTranscript(adapter, { path: copy.path }, copy.tempRoot, sink, findRecordedSession);
    if (!hasTurns) throw new EmptyTranscriptError();
  });
}

export class IndexImporter {
  readonly notes: Notice[] = [];

  /** The caller holds the index lock. */
  constructor(
    private readonly context: IndexContext,
    private readonly progress?: ProgressCallback,
  ) {}

  /** Imports whole transcripts first. The tool's index holds less, and is used only for the sessions still missing. */
  async importSessions(sessions: ExternalSession[]): Promise<void> {
    const { store } = this.context;
    const unreadSessions = sessions
      .filter((session) => !wasSourceRead(store, session))
      .sort((a, b) => (a.path < b.path ? -1 : 1));
    // An indexed session that spans several files may still lack the turns of this one.
    const copiedSessions = unreadSessions.filter(
      (session) => session.copyPath && (!isSessionIndexed(store, session) || canSpanFiles(session)),
    );
    await this.importEach("importing transcripts", copiedSessions, (writer, session) =>
      this.importCopy(writer, session),
    );
    const missingSessions = unreadSessions.filter(
      (session) => !wasSourceRead(store, session) && !isSessionIndexed(store, session),
    );
    await this.importEach("importing indexed text", missingSessions, importIndexedText);
  }

  /** A session's files are committed together, so that an interrupted import leaves no partial session. */
  private importEach(
    progressStep: string,
    sessions: ExternalSession[],
    importFile: (writer: Writer, session: ExternalSession) => Promise<void>,
  ): Promise<void> {
    const groups = [...Map.groupBy(sessions, ({ harness, info }) => getSessionKey(harness, info)).values()];
    return withWriter(this.context, async (writer, commit) => {
      for (const [index, group] of groups.entries()) {
        for (const session of group) await importFile(writer, session);
        this.progress?.(progressStep, index, groups.length);
        if ((index + 1) % SESSIONS_PER_COMMIT === 0) commit();
      }
    });
  }

  private async importCopy(writer: Writer, session: ExternalSession): Promise<void> {
    const adapter = findAdapter(session.harness);
    const { copyPath } = session;
    if (!adapter || !copyPath) return;
    try {
      await withUnpackedCopy(this.context.environment, { ...session, copyPath }, (path, tempRoot) =>
        importUnpackedCopy(writer, adapter, session, { path, tempRoot }),
      );
    } catch (error) {
      if (error instanceof EmptyTranscriptError) return;
      // A failure to write the index must not be reported as a problem of the copy.
      if (getErrorCode(error).startsWith("SQLITE")) throw error;
      this.notes.push(createNotice("import.copyUnreadable", { path: copyPath, reason: getErrorMessage(error) }));
    }
  }
}
