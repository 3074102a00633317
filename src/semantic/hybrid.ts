/** Reranks a search by words with the vectors. */
import { createNotice, type Notice } from "../core/notice.ts";
import { maskSecrets } from "../core/secrets.ts";
import { logDebug } from "../lib/log.ts";
import { truncateText } from "../lib/text.ts";
import { startBackgroundProcess } from "../maintenance/background.ts";
import { listPendingTasks, markPending } from "../maintenance/pending.ts";
import { toFtsExpression } from "../query/expression.ts";
import { parseQuery } from "../query/parse.ts";
import type { Ranking } from "../search/ranking/rank.ts";
import type { RerankInput } from "../search/search.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import { countSessionsWithTurns, listSessionsWrittenSince } from "../store/embedding-checkpoint.ts";
import { CONVERSATION } from "../store/schema.ts";
import type { VectorStore } from "../store/vectors.ts";
import { fuseRankings } from "./fusion.ts";
import { EMBEDDED_ROLE_MASK } from "./passage-texts.ts";
import { formatSemanticError, isPersistentIndex, type SemanticIndex, withSemanticIndex } from "./semantic-index.ts";
import { getFirstUnembeddedDoc } from "./sync.ts";
import { VectorSearch } from "./vector-search.ts";

interface HybridResult {
  ranking: Ranking;
  notes: Notice[];
}

const MAX_QUERY_CHARS = 2000;

function getCoverage(store: Store, vectors: VectorStore): { embeddedCount: number; sessionCount: number } {
  const sessionCount = countSessionsWithTurns(store);
  const firstDocId = getFirstUnembeddedDoc(store, vectors);
  const embeddedCount =
    firstDocId > 0
      ? sessionCount - listSessionsWrittenSince(store, firstDocId).length
      : vectors.countFinishedSessions();
  return { embeddedCount, sessionCount };
}

/** The refresh requests a pass when it indexes new turns. This covers a migration and a recovered Ollama server. */
async function requestEmbedding({ environment }: IndexContext): Promise<void> {
  if (listPendingTasks(environment).includes("requested")) return;
  try {
    markPending(environment, "requested");
    await startBackgroundProcess(environment);
  } catch (error) {
    logDebug("cannot request background embedding", error);
  }
}

/** A search never embeds passages. It reports the coverage, and leaves the rest to the background process. */
async function checkCoverage(context: IndexContext, vectors: VectorStore): Promise<Notice[]> {
  const coverage = getCoverage(context.store, vectors);
  if (coverage.embeddedCount >= coverage.sessionCount) return [];
  if (isPersistentIndex(context)) await requestEmbedding(context);
  return [createNotice("semantic.incomplete", coverage)];
}

/** Omits the operands of NOT, which would otherwise attract the vector. */
function buildEmbeddingText(queryText: string): string {
  const maskedText = maskSecrets(queryText);
  const { words, excluded } = parseQuery(maskedText);
  return truncateText(excluded ? words.map(({ text }) => text).join(" ") : maskedText, MAX_QUERY_CHARS);
}

async function rerankByVector(
  context: IndexContext,
  { vectors, embedder }: SemanticIndex,
  input: RerankInput,
): Promise<HybridResult> {
  const { searcher, ranking: wordRanking, queryText } = input;
  const queryVector = await embedder.embedQuery(buildEmbeddingText(queryText));
  const notes = await checkCoverage(context, vectors);
  if (!queryVector) return { ranking: wordRanking, notes };
  return vectors.withSnapshot(() => {
    const { excluded } = parseQuery(queryText);
    const excludedDocIds = new Set(excluded && searcher.findDocs(toFtsExpression(excluded))[CONVERSATION]);
    const ranking = fuseRankings(input, new VectorSearch(searcher, vectors, queryVector), excludedDocIds);
    if (ranking.sessions.some(({ match }) => match === "semantic")) {
      notes.unshift(createNotice("semantic.vectorMatches", {}));
    }
    return { ranking, notes };
  });
}

/** Never throws: if the embedder or the vectors fail, `input.ranking` is returned with a notice of the remedy. */
export async function searchHybrid(
  context: IndexContext,
  input: RerankInput,
  isExplicit: boolean,
): Promise<HybridResult> {
  const { searcher, ranking: wordRanking } = input;
  if (!(searcher.roleMask & EMBEDDED_ROLE_MASK)) {
    const notice = createNotice("semantic.rolesNotEmbedded", {});
    return { ranking: wordRanking, notes: isExplicit ? [notice] : [] };
  }
  try {
    return await withSemanticIndex(context, (semanticIndex) => rerankByVector(context, semanticIndex, input));
  } catch (error) {
    return {
      ranking: wordRanking,
      notes: [createNotice("semantic.unavailable", { reason: formatSemanticError(error) })],
    };
  }
}
