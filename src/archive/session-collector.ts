/** Lists the sessions that a read of one source reports, for its manifest. */
import type { Sink } from "../adapters/types.ts";
import type { SessionInfo } from "../core/session.ts";
import { getSessionKey } from "../core/session-key.ts";
import type { ArchivedSession } from "./manifest.ts";
import { createPartialSink } from "./replay.ts";

export class SessionCollector {
  /** Whether this read reported a turn with text. */
  hasTurns = false;
  /** The native IDs of the turns for which this read reported a title. */
  readonly titledTurnIds = new Set<string>();
  readonly sink: Sink = createPartialSink({
    selectSession: (info) => this.selectSession(info),
    setTitleByTurnId: (turnId) => void this.titledTurnIds.add(turnId),
    addTurn: ({ text }) => this.countTurn(text),
  });
  private readonly sessionsByKey: Map<string, ArchivedSession>;
  private currentSession: ArchivedSession | undefined;

  /** `sessions` holds those of earlier reads, and is updated in place. */
  constructor(private readonly sessions: ArchivedSession[]) {
    this.sessionsByKey = new Map(sessions.map((session) => [getSessionKey("", session), session]));
  }

  private selectSession(info: SessionInfo): void {
    const key = getSessionKey("", info);
    let session = this.sessionsByKey.get(key);
    if (!session) {
      session = { id: info.id, identity: info.identity || undefined, hasTurns: false };
      this.sessionsByKey.set(key, session);
      this.sessions.push(session);
    }
    session.parent = info.parent || session.parent;
    session.project = info.project || session.project;
    this.currentSession = session;
  }

  private countTurn(text: string): void {
    if (!this.currentSession || !/\S/.test(text)) return;
    this.currentSession.hasTurns = true;
    this.hasTurns = true;
  }
}
