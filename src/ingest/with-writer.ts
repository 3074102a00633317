/** Write access to the index, for live sources and for those that are not on disk: archived, imported or built in. */
import { findAdapter } from "../adapters/registry.ts";
import { loadExclusions } from "../core/exclusions.ts";
import type { IndexContext } from "../store/context.ts";
import { SourceReadState, Writer } from "../store/writer.ts";
import { BatchingSink } from "./batching-sink.ts";

/**
 * Runs `write` in a transaction, which `commit` ends and restarts. An error rolls back to the last commit. The caller
 * holds the index lock.
 */
export function withWriter(
  { store, environment, exclusions }: IndexContext,
  write: (writer: Writer, commit: () => void) => Promise<void>,
): Promise<void> {
  return store.withBatchedTransactions(async (commitTransaction) => {
    const writer = new Writer(store, exclusions ?? loadExclusions(environment));
    await write(writer, () => {
      writer.save();
      commitTransaction();
    });
    writer.save();
  });
}

export interface OfflineSource {
  harness: string;
  /** The path at which the harness stored it. */
  path: string;
  modifiedMs: number;
}

/** No file has this fingerprint, so a file at the same path is read by the next refresh. */
const OFFLINE_FINGERPRINT = 0;

/** Writes what `produce` adds to the sink as one complete read of `source`. Returns the ID of the source's row. */
export async function ingestOfflineSource(
  writer: Writer,
  { harness, path, modifiedMs }: OfflineSource,
  produce: (sink: BatchingSink) => void | Promise<void>,
): Promise<number> {
  const version = findAdapter(harness)?.version ?? 0;
  const file = { harness, path, version, fingerprint: OFFLINE_FINGERPRINT, size: 0, modified: modifiedMs };
  const readState = new SourceReadState(file);
  // A cursor into a temporary copy would be invalid for the file at `path`.
  const sink = new BatchingSink((batch) => writer.write(readState, { ...batch, cursor: undefined }));
  await produce(sink);
  await sink.end("read");
  return readState.sourceId as number;
}
