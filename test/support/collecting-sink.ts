/** Runs an adapter in the test process and collects what it emits. */
import { getAdapter } from "../../src/adapters/registry.ts";
import type { SessionInfo, Sink } from "../../src/adapters/types.ts";
import type { Turn } from "../../src/core/turn.ts";

export interface CollectedSession extends SessionInfo {
  turns: Turn[];
}

/** Applies the `Sink` contract's replacement rules, and keeps turns otherwise as they were emitted. */
export class CollectingSink implements Sink {
  readonly sessions: CollectedSession[] = [];
  readonly retractedTurns: Turn[] = [];
  readonly problems: string[] = [];
  readonly deletedIds: string[] = [];
  readonly checkpoints: unknown[] = [];
  readonly titlesByTurnId = new Map<string, string>();
  isContinuation = false;
  private currentSession?: CollectedSession;

  get turns() {
    return this.sessions.flatMap(({ turns }) => turns);
  }

  selectSession({ title, titleRank = 1, ...fields }: SessionInfo) {
    let session = this.sessions.find(({ id, identity }) => id === fields.id && identity === fields.identity);
    if (!session) {
      session = { id: fields.id, turns: [] };
      this.sessions.push(session);
    }
    Object.assign(session, Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)));
    if (title && titleRank >= (session.titleRank ?? 0)) Object.assign(session, { title, titleRank });
    this.currentSession = session;
  }

  addTurn(turn: Turn) {
    if (!this.currentSession) throw new Error("addTurn was called before selectSession");
    if (turn.replaceOnly) {
      this.retractedTurns.push(turn);
      return;
    }
    if (turn.text.trim() === "" && !turn.status) return;
    const { turns } = this.currentSession;
    const index = turn.id ? turns.findIndex(({ id }) => id === turn.id) : -1;
    if (index < 0) turns.push(turn);
    else if (!turn.isPlaceholder) turns[index] = turn;
  }

  setTitleByTurnId(turnId: string, title: string) {
    this.titlesByTurnId.set(turnId, title);
  }

  markDeleted({ id }: Pick<SessionInfo, "id">) {
    this.deletedIds.push(id);
  }

  reportProblem(reason: string) {
    this.problems.push(reason);
  }

  markContinuation() {
    this.isContinuation = true;
  }

  async saveCheckpoint(cursor: unknown) {
    const cursorJson = JSON.stringify(cursor);
    if (cursorJson !== undefined) this.checkpoints.push(JSON.parse(cursorJson));
  }
}

/** Discovers and reads every source of `harness` under the home `directory`. */
export async function collectSessions(harness: string, directory: string, env = {}) {
  const { transcripts } = getAdapter(harness);
  const sink = new CollectingSink();
  const sources = transcripts.findSources({
    directory,
    env,
    platform: process.platform,
    fullScan: true,
    listProjects: () => [],
    listKnownPaths: () => [],
    reportSkipped: (path, reason) => sink.reportProblem(`${path}: ${reason}`),
  });
  for (const source of sources.sort((first, second) => first.path.localeCompare(second.path))) {
    await transcripts.readSource({ source, cursor: undefined, fullScan: true }, sink);
  }
  return sink;
}
