import type { SqliteConnection } from "../../lib/sqlite-connection.ts";
import type { DocAddress, DocId } from "../ids.ts";
import type { Partition } from "../schema.ts";
import { DecodedBlock, type StoredTurn } from "./block.ts";
import { readBlockContaining } from "./block-table.ts";
import { unpackDocId, unpackPartition } from "./turn-table.ts";

const MAX_CACHED_BLOCKS = 4;

interface CachedBlock {
  firstDocId: DocId;
  block: DecodedBlock;
}

/** Reads stored turns by doc address. It caches the last few blocks, since adjacent turns are read together. */
export class TurnReader {
  private readonly cacheByPartition: Record<Partition, CachedBlock[]> = [[], []];

  constructor(
    private readonly store: SqliteConnection,
    private readonly readBlock = readBlockContaining,
  ) {}

  readTurn(address: DocAddress): StoredTurn {
    const docId = unpackDocId(address);
    const { firstDocId, block } = this.getBlock(unpackPartition(address), docId);
    return block.getTurn(docId - firstDocId);
  }

  private getBlock(partition: Partition, docId: DocId): CachedBlock {
    const cache = this.cacheByPartition[partition];
    const cached = cache.find(({ firstDocId, block }) => docId >= firstDocId && docId < firstDocId + block.length);
    if (cached) return cached;
    const [firstDocId, data] = this.readBlock(this.store, partition, docId);
    const loaded = { firstDocId, block: new DecodedBlock(data) };
    cache.unshift(loaded);
    if (cache.length > MAX_CACHED_BLOCKS) cache.pop();
    return loaded;
  }
}
