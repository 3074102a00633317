/** Brings the vectors up to date with the index, embedding only new and changed turns. */
import type { ProgressCallback } from "../core/progress.ts";
import { computeHash52 } from "../core/turn-key.ts";
import { addWeightedVector, quantizeVector } from "../embeddings/vector.ts";
import type { Store } from "../store/database.ts";
import { findSessionsByRef, getCheckpointAt, listSessionsWrittenSince } from "../store/embedding-checkpoint.ts";
import { CONVERSATION } from "../store/schema.ts";
import { listSessionRows, type SessionRow } from "../store/sessions.ts";
import { DocTable } from "../store/turns/doc-table.ts";
import { TurnReader } from "../store/turns/turn-reader.ts";
import { TurnTable } from "../store/turns/turn-table.ts";
import type { SessionVectors, StoredPassage, VectorStore } from "../store/vectors.ts";
import { buildBinaryCode } from "./binary-code.ts";
import { type EmbeddableTurn, listEmbeddableTurns, listPassageTexts, type PassageText } from "./passage-texts.ts";
import type { SemanticIndex } from "./semantic-index.ts";

export interface SyncOptions {
  /** Called between batches once at least one has been embedded. If it returns true, the sync stops. */
  shouldStop?: () => boolean;
  progress?: ProgressCallback;
}

const SESSIONS_PER_SNAPSHOT = 64;
/** Each batch is committed, so an interrupted process loses little work. A batch holds whole turns. */
const MIN_BATCH_PASSAGES = 32;

/** Returns the first conversation doc that may lack vectors: 0 if the index has been rebuilt. */
export function getFirstUnembeddedDoc(store: Store, vectors: VectorStore): number {
  const { docCount, hash } = vectors.getCheckpoint();
  const isSameIndex = docCount <= getCheckpointAt(store).docCount && getCheckpointAt(store, docCount).hash === hash;
  return isSameIndex ? docCount : 0;
}

/** The centroid is weighted by length, so that brief remarks do not determine a session's topic. */
function summarizeSession(digest: number, passages: StoredPassage[]): SessionVectors {
  const sum = new Float32Array(passages[0]?.vector.length ?? 0);
  for (const { vector, charCount } of passages) addWeightedVector(sum, vector, charCount);
  return { digest, centroid: quantizeVector(sum), binaryCodes: Buffer.concat(passages.map(buildBinaryCode)) };
}

class EmbeddingSync {
  private batchCount = 0;

  constructor(
    private readonly store: Store,
    private readonly semanticIndex: SemanticIndex,
    private readonly options: SyncOptions,
  ) {}

  /** A session can be forgotten, or the index rebuilt, while the embedder runs. */
  private isRemoved({ id, ref }: SessionRow): boolean {
    return findSessionsByRef(this.store, [ref]).get(ref)?.id !== id;
  }

  /** Removes turns from the end of `pendingTurns` until their passages fill a batch. */
  private readBatch(pendingTurns: EmbeddableTurn[]): (EmbeddableTurn & PassageText)[] {
    const turnReader = new TurnReader(this.store);
    const batch: (EmbeddableTurn & PassageText)[] = [];
    while (batch.length < MIN_BATCH_PASSAGES && pendingTurns.length > 0) {
      const turn = pendingTurns.pop() as EmbeddableTurn;
      for (const passage of listPassageTexts(turnReader.readTurn(turn.docAddress))) batch.push({ ...turn, ...passage });
    }
    return batch;
  }

  private async embedBatch(session: SessionRow, batch: (EmbeddableTurn & PassageText)[]): Promise<void> {
    if (batch.length === 0) return;
    const embeddings = await this.semanticIndex.embedder.embedPassages(batch.map(({ text }) => text));
    const passages = batch.flatMap((passage, index) => {
      const embedding = embeddings[index];
      return embedding ? { ...passage, charCount: passage.text.length, vector: quantizeVector(embedding) } : [];
    });
    if (!this.isRemoved(session)) this.semanticIndex.vectors.addPassages(session.ref, passages);
    if (passages.length > 0) this.batchCount++;
  }

  /** Returns false if it was stopped. */
  private async embedSession(session: SessionRow, turns: EmbeddableTurn[]): Promise<boolean> {
    const { vectors } = this.semanticIndex;
    const digest = computeHash52(turns.map(({ turn, contentHash }) => `${turn} ${contentHash}`).join());
    if (vectors.getSessionDigest(session.ref) === digest) return true;
    const embeddedHashes = vectors.getContentHashes(session.ref);
    const pendingTurns: EmbeddableTurn[] = [];
    const staleTurns = new Set(embeddedHashes.keys());
    for (const turn of turns) {
      if (embeddedHashes.get(turn.turn) === turn.contentHash) staleTurns.delete(turn.turn);
      else pendingTurns.push(turn);
    }
    vectors.removeTurns(session.ref, [...staleTurns]);
    while (pendingTurns.length > 0) {
      if (this.batchCount > 0 && this.options.shouldStop?.()) return false;
      const batch = this.store.withSnapshot(() => (this.isRemoved(session) ? undefined : this.readBatch(pendingTurns)));
      if (!batch) return true;
      await this.embedBatch(session, batch);
    }
    if (!this.isRemoved(session)) vectors.finishSession(session.ref, (passages) => summarizeSession(digest, passages));
    return true;
  }

  private readSessions(ids: number[]): { session: SessionRow; turns: EmbeddableTurn[] }[] {
    const { store } = this;
    const docTable = new DocTable(store, CONVERSATION);
    return listSessionRows(store, { ids }).map((session) => ({
      session,
      turns: listEmbeddableTurns(new TurnTable(store, session.id, session.turnCount), docTable),
    }));
  }

  async embedChangedSessions(): Promise<void> {
    const { store } = this;
    const { vectors } = this.semanticIndex;
    const { checkpoint, sessionIds } = store.withSnapshot(() => {
      const firstDocId = getFirstUnembeddedDoc(store, vectors);
      const ids = firstDocId === 0 ? undefined : listSessionsWrittenSince(store, firstDocId);
      return { checkpoint: getCheckpointAt(store), sessionIds: listSessionRows(store, { ids }).map(({ id }) => id) };
    });
    let completedCount = 0;
    for (let start = 0; start < sessionIds.length; start += SESSIONS_PER_SNAPSHOT) {
      const ids = sessionIds.slice(start, start + SESSIONS_PER_SNAPSHOT);
      for (const { session, turns } of store.withSnapshot(() => this.readSessions(ids))) {
        if (!(await this.embedSession(session, turns))) return;
        this.options.progress?.("embedding sessions", ++completedCount, sessionIds.length);
      }
    }
    if (sessionIds.length > 0) vectors.saveCheckpoint(checkpoint);
  }
}

/** Embeds the newest sessions first. The caller must hold the vectors lock. */
export function syncEmbeddings(store: Store, semanticIndex: SemanticIndex, options: SyncOptions): Promise<void> {
  return new EmbeddingSync(store, semanticIndex, options).embedChangedSessions();
}
