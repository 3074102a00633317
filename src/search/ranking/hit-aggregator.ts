/** Groups matching docs by session. */

import { ROLES, type Role } from "../../core/turn.ts";
import { PARTITIONS } from "../../store/schema.ts";
import type { SessionStats } from "../../store/sessions.ts";
import type { DocTable } from "../../store/turns/doc-table.ts";
import {
  estimateBytes,
  getRoleCode,
  unpackRoleCode,
  unpackSessionId,
  unpackSizeClass,
} from "../../store/turns/doc-table.ts";
import { packDocAddress } from "../../store/turns/turn-table.ts";
import type { PostingLists } from "../posting-lists.ts";
import type { Searcher } from "../searcher.ts";
import type { Hit } from "./rank.ts";
import { getTurnFactor, type ScoreAccumulator } from "./scores.ts";

/** Multiplies the score of a prompt, or of a whole session, that has no reply. */
export const NO_REPLY_FACTOR = 0.6;
const USER_ROLE_CODE = getRoleCode("user");
/** Orders the hits within a session: a reply is more informative than its prompt, and both more than a path. */
const HIT_WEIGHTS: Record<Role, number> = {
  user: 0.5,
  assistant: 1.4,
  cmd: 0.55,
  file: 0.4,
  summary: 1,
  tool: 1,
  thinking: 1,
};
/** A shorter reply is usually a progress message, such as "Let me look at the helper". */
const FULL_WEIGHT_REPLY_BYTES = 500;

function getHitWeight(metadata: number): number {
  const role = ROLES[unpackRoleCode(metadata)] as Role;
  const relativeSize = Math.min(1, estimateBytes(unpackSizeClass(metadata)) / FULL_WEIGHT_REPLY_BYTES);
  const lengthWeight = role === "assistant" ? relativeSize ** 0.3 : 1;
  return getTurnFactor(metadata) * HIT_WEIGHTS[role] * lengthWeight;
}

/** Returns the index in `listRanges` of the start of a session's range. Its end follows. */
const getRangeIndex = (sessionId: number, partition: number): number => 2 * (sessionId * PARTITIONS.length + partition);

export class HitAggregator {
  /** The sessions that have a hit. */
  readonly sessionIds: number[] = [];
  /** Indexed by session ID, as is `bestTurnScores`. */
  readonly hitCounts: Uint32Array;
  readonly bestTurnScores: Float32Array;
  /** For each session and partition, the range of the posting list that contains its hits. */
  private readonly listRanges: Uint32Array;

  constructor(
    private readonly searcher: Searcher,
    private readonly lists: PostingLists,
    private readonly scores: ScoreAccumulator,
  ) {
    const sessionIdLimit = searcher.scopeStateBySession.length;
    this.hitCounts = new Uint32Array(sessionIdLimit);
    this.bestTurnScores = new Float32Array(sessionIdLimit);
    this.listRanges = new Uint32Array(getRangeIndex(sessionIdLimit, 0));
    const { hitCounts, bestTurnScores, listRanges } = this;
    for (const partition of searcher.partitions) {
      const list: Uint32Array = lists[partition];
      const metadataList: Uint32Array = searcher.docTables[partition].listMetadata(list);
      const docScores: Float32Array = scores.docScores[partition] as Float32Array;
      for (let index = 0; index < list.length; index++) {
        const docId = list[index] as number;
        const metadata = metadataList[index] as number;
        const sessionId = unpackSessionId(metadata);
        if ((hitCounts[sessionId] as number)++ === 0) this.sessionIds.push(sessionId);
        const rangeIndex = getRangeIndex(sessionId, partition);
        if (listRanges[rangeIndex + 1] === 0) listRanges[rangeIndex] = index;
        listRanges[rangeIndex + 1] = index + 1;
        let score = (docScores[docId] as number) * getTurnFactor(metadata);
        if (score <= (bestTurnScores[sessionId] as number)) continue;
        const stats = searcher.statsBySession[sessionId] as SessionStats;
        if (unpackRoleCode(metadata) === USER_ROLE_CODE && docId >= stats.lastReplyDoc) score *= NO_REPLY_FACTOR;
        if (score > (bestTurnScores[sessionId] as number)) bestTurnScores[sessionId] = score;
      }
    }
  }

  /** Returns the session's hits in descending order of score. */
  listHits(sessionId: number): Hit[] {
    const hits: Hit[] = [];
    for (const partition of this.searcher.partitions) {
      const docTable: DocTable = this.searcher.docTables[partition];
      const docScores: Float32Array = this.scores.docScores[partition] as Float32Array;
      const rangeIndex = getRangeIndex(sessionId, partition);
      const docIds: Uint32Array = this.lists[partition].subarray(
        this.listRanges[rangeIndex],
        this.listRanges[rangeIndex + 1],
      );
      for (let index = 0; index < docIds.length; index++) {
        const docId = docIds[index] as number;
        const metadata = docTable.getMetadata(docId);
        if (unpackSessionId(metadata) !== sessionId) continue;
        const score = (docScores[docId] as number) * getHitWeight(metadata);
        hits.push({ docAddress: packDocAddress(partition, docId), turn: docTable.getTurnNumber(docId), score });
      }
    }
    return hits.sort((a, b) => b.score - a.score || a.turn - b.turn);
  }
}
