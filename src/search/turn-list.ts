/** Lists the turns of the requested roles, newest first, for a request without a query. */
import { createMask } from "../core/secrets.ts";
import { listCallerNotices } from "../sessions/list.ts";
import type { SearchResult, SessionView } from "../sessions/result.ts";
import type { Scope } from "../sessions/scope.ts";
import { buildSessionView } from "../sessions/views.ts";
import type { IndexContext } from "../store/context.ts";
import { listSessionRows, type SessionRow } from "../store/sessions.ts";
import { DocFlag } from "../store/turns/doc-table.ts";
import { packDocAddress } from "../store/turns/turn-table.ts";
import { HitReader } from "./hit-reader.ts";
import { countDocs, EMPTY_POSTING_LIST, mapPartitions, type PostingLists } from "./posting-lists.ts";
import type { SearchRequest } from "./search.ts";
import { DEFAULT_LIMIT } from "./search-result.ts";
import { Searcher } from "./searcher.ts";

interface ListedTurn {
  sessionId: number;
  turn: number;
  docAddress: number;
  time: number;
}

function listAllDocs({ partitions, docTables }: Searcher): PostingLists {
  return mapPartitions((partition) => {
    if (!partitions.includes(partition)) return EMPTY_POSTING_LIST;
    const docIds = new Uint32Array(docTables[partition].count);
    for (let docId = 0; docId < docIds.length; docId++) docIds[docId] = docId;
    return docIds;
  });
}

/** Returns the newest `limit` of `docs`. Objects are created only for those, since there may be millions. */
function takeNewestTurns({ docTables }: Searcher, docs: PostingLists, limit: number): ListedTurn[] {
  const times = new Float64Array(countDocs(docs));
  let timeCount = 0;
  for (const docTable of docTables) {
    for (const docId of docs[docTable.partition]) times[timeCount++] = docTable.getTime(docId);
  }
  const minTime = times.sort()[timeCount - limit] ?? 0;
  const turns = docTables.flatMap((docTable) =>
    Array.from(
      docs[docTable.partition].filter((docId) => docTable.getTime(docId) >= minTime),
      (docId) => ({
        sessionId: docTable.getSessionId(docId),
        turn: docTable.getTurnNumber(docId),
        docAddress: packDocAddress(docTable.partition, docId),
        time: docTable.getTime(docId),
      }),
    ),
  );
  return turns.sort((a, b) => b.time - a.time || a.sessionId - b.sessionId || b.turn - a.turn).slice(0, limit);
}

/** Each turn is a hit of its session. The limit and the budget keep the newest turns of all sessions. */
export function listTurns(context: IndexContext, request: SearchRequest, scope: Scope): Omit<SearchResult, "query"> {
  const { limit = request.all ? Infinity : DEFAULT_LIMIT, budget } = request;
  const searcher = new Searcher(context.store, scope);
  const allDocs = listAllDocs(searcher);
  const docsInScope = searcher.filterDocs(allDocs);
  const docs = mapPartitions((partition) =>
    docsInScope[partition].filter((docId) => !(searcher.docTables[partition].getFlags(docId) & DocFlag.selfInvocation)),
  );
  const hitCountBySession = new Map<number, number>();
  for (const docTable of searcher.docTables) {
    for (const docId of docs[docTable.partition]) {
      const sessionId = docTable.getSessionId(docId);
      hitCountBySession.set(sessionId, (hitCountBySession.get(sessionId) ?? 0) + 1);
    }
  }

  const turns = takeNewestTurns(searcher, docs, limit);
  const rows = listSessionRows(context.store, { ids: [...new Set(turns.map(({ sessionId }) => sessionId))] });
  const rowsById = new Map(rows.map((row) => [row.id, row]));
  const mask = createMask(request.reveal);
  const reader = new HitReader(context.store, { findMatches: () => [], mask, context: request.context });
  const viewsById = new Map<number, SessionView>();
  const notes = searcher.countCallerDocs(allDocs) > 0 ? listCallerNotices(scope.callerSessionIds.size) : [];
  let remainingChars = notes.reduce(
    (chars, note) => chars - (budget?.measureNotice(note) ?? 0),
    budget?.maxChars ?? Infinity,
  );
  let shownCount = 0;
  for (const { sessionId, turn, docAddress, time } of turns) {
    const row = rowsById.get(sessionId) as SessionRow;
    let view = viewsById.get(sessionId);
    if (!view) {
      view = { ...buildSessionView(context, row, mask), hit_count: hitCountBySession.get(sessionId) ?? 0 };
      remainingChars -= budget?.measureSession(view, shownCount === 0) ?? 0;
    }
    const hits = [...reader.readBestHits(row, [{ turn, docAddress, score: time }], 1)];
    for (const hit of hits) remainingChars -= budget?.measureHit(hit) ?? 0;
    if (remainingChars < 0 && shownCount > 0) break;
    view.hits.push(...hits);
    viewsById.set(sessionId, view);
    shownCount++;
  }

  const hitCount = countDocs(docs);
  return {
    isTurnList: true,
    notes,
    sessions: [...viewsById.values()],
    total: { sessions: hitCountBySession.size, hits: hitCount },
    isExactMatch: hitCount > 0,
    limitForAll: shownCount < hitCount ? hitCount : undefined,
  };
}
