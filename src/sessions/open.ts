/** Reads a session, or a range of its turns. */
import { createMask } from "../core/secrets.ts";
import { ROLES } from "../core/turn.ts";
import { UsageError } from "../lib/errors.ts";
import { listFailedCommandTurns } from "../store/commands.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import { listSessionRows, type SessionRow } from "../store/sessions.ts";
import { SessionReader } from "../store/turns/session-reader.ts";
import { resolveRef } from "./refs.ts";
import type { SessionView, TurnView } from "./result.ts";
import { type Filters, findLatestSession, parseRoles, resolveScope } from "./scope.ts";
import { buildSessionView, buildTurnView, type Truncation } from "./views.ts";

/** `REF:N` includes this many turns on each side. */
const CONTEXT_TURN_COUNT = 3;
const OVERVIEW_TURN_CHARS = 400;
const TARGET_WITH_RANGE = /^(.+?)\s*(?::#?|#)(\d+)(?:\s*(-|–|\.\.)\s*#?(\d*))?$/;

export interface OpenRequest {
  /** `REF`, `REF:N`, `REF:A-B`, or `REF:A-` for an overview from turn A. Undefined for the latest session. */
  target?: string;
  /** `roles` selects the turns. The other filters select the latest session. */
  filters: Filters;
  /** Whether `target` must be `REF:N`, which then selects that turn alone. */
  isSingleTurn?: boolean;
  full?: boolean;
  reveal?: boolean;
}

/** Returns the complete text of truncated tool outputs, by turn key. */
export type FullOutputReader = (
  context: IndexContext,
  row: SessionRow,
  turnKeys: Set<number>,
) => Promise<Map<number, string>>;

export interface SessionPage {
  session: SessionView;
  /** Whether every turn is truncated to `OVERVIEW_TURN_CHARS`. */
  isOverview: boolean;
  /** The number of the last requested turn. */
  lastTurn: number;
  /** Lazy, so that the cost depends on the turns that are consumed and not on the size of the session. */
  turns: AsyncGenerator<TurnView>;
}

interface TurnRange {
  row: SessionRow;
  firstTurn: number;
  lastTurn: number;
  isOpenEnded: boolean;
}

function parseTurnRange(context: IndexContext, target: string, contextTurnCount: number): TurnRange {
  const [, ref, startText, separator, endText] = TARGET_WITH_RANGE.exec(target.trim()) ?? [];
  if (ref === undefined) {
    const isWindowsPath = /^\w:[/\\]/.test(target);
    if (/^[\w-]+:/.test(target) && !isWindowsPath) {
      throw new UsageError(`invalid turn range in "${target}"; write REF, REF:12 or REF:10-20`);
    }
    const row = resolveRef(context, target);
    return { row, firstTurn: 1, lastTurn: row.turnCount, isOpenEnded: true };
  }
  const row = resolveRef(context, ref);
  const isOpenEnded = separator !== undefined && !endText;
  const bounds = [Number(startText), isOpenEnded ? Infinity : Number(endText || startText)];
  const lowerBound = Math.min(...bounds);
  const upperBound = Math.max(...bounds);
  if (lowerBound > row.turnCount || upperBound < 1) {
    throw new UsageError(
      `session ${row.ref} has ${row.turnCount} turns, #1 to #${row.turnCount}; "${target}" is out of range`,
    );
  }
  const margin = separator ? 0 : contextTurnCount;
  const firstTurn = Math.max(1, lowerBound - margin);
  return { row, firstTurn, lastTurn: Math.min(row.turnCount, upperBound + margin), isOpenEnded };
}

function findLatestRef(context: IndexContext, filters: Filters): string | undefined {
  const sessionId = findLatestSession(context, resolveScope(context, { ...filters, latest: false }));
  return sessionId === undefined ? undefined : listSessionRows(context.store, { ids: [sessionId] })[0]?.ref;
}

/** Another process may append turns during iteration, so the range's pages are loaded now, in one snapshot. */
function createPreloadedReader(store: Store, { row, firstTurn, lastTurn }: TurnRange): SessionReader {
  return store.withSnapshot(() => {
    const reader = new SessionReader(store, row.id);
    reader.preload(firstTurn, lastTurn);
    return reader;
  });
}

/** Returns undefined if `request` has no target and no session passes its filters. */
export function openSession(
  context: IndexContext,
  request: OpenRequest,
  readFullOutputs: FullOutputReader,
): SessionPage | undefined {
  const { filters, full } = request;
  const target = request.target ?? findLatestRef(context, filters);
  if (target === undefined) return undefined;
  const range = parseTurnRange(context, target, request.isSingleTurn ? 0 : CONTEXT_TURN_COUNT);
  const { row, firstTurn, lastTurn } = range;
  if (request.isSingleTurn && firstTurn !== lastTurn) {
    throw new UsageError(`"${target}" names ${lastTurn - firstTurn + 1} turns; for one turn's text write ${row.ref}:N`);
  }
  const mask = createMask(request.reveal);
  const roles = filters.roles?.length ? parseRoles(filters) : ROLES;
  const failedTurns = filters.failed ? listFailedCommandTurns(context.store, row.id) : undefined;
  const isOverview = range.isOpenEnded && !full;
  const defaultTruncation: Truncation = isOverview ? OVERVIEW_TURN_CHARS : "tool";
  const reader = createPreloadedReader(context.store, range);

  function listTurnKeys(startTurn: number): Set<number> {
    return new Set(Array.from({ length: lastTurn - startTurn + 1 }, (_, index) => reader.getKey(startTurn + index)));
  }

  async function* readTurns(): AsyncGenerator<TurnView> {
    let fullOutputs: Map<number, string> | undefined;
    for (let turn = firstTurn; turn <= lastTurn; turn++) {
      if (!roles.includes(reader.getRole(turn))) continue;
      if (failedTurns?.has(turn) === false) continue;
      let storedTurn = reader.getTurn(turn);
      if (full && storedTurn.omittedChars) {
        fullOutputs ??= await readFullOutputs(context, row, listTurnKeys(turn));
        const fullText = fullOutputs.get(reader.getKey(turn));
        if (fullText) storedTurn = { ...storedTurn, text: fullText, omittedChars: undefined };
      }
      yield buildTurnView(row, turn, storedTurn, mask, full ? "none" : defaultTruncation);
    }
  }
  return { session: buildSessionView(context, row, mask), isOverview, lastTurn, turns: readTurns() };
}
