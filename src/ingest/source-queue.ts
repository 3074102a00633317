import { basename } from "node:path";
import type { Store } from "../store/database.ts";
import { findCursor, findSource } from "../store/sources.ts";
import type { Batch } from "../store/turns/batch.ts";
import { SourceReadState, type Writer } from "../store/writer.ts";
import type { SourceFile } from "./discover.ts";
import type { ReadJob, ReadTask } from "./tasks.ts";

const TARGET_TASK_BYTES = 4 * 1024 * 1024;
const TARGET_JOBS_PER_TASK = 64;

function getGroupKey({ adapter, source }: SourceFile): string {
  return `${adapter.name}:${adapter.transcripts.getGroupKey?.(source) ?? source.path}`;
}

/** Newest first, but with the files of one session adjacent and sorted by name, since that order numbers its turns. */
export function groupInReadOrder(sourceFiles: SourceFile[]): SourceFile[][] {
  const newestFirst = sourceFiles.toSorted((a, b) => b.modified - a.modified);
  return Array.from(Map.groupBy(newestFirst, getGroupKey).values(), (group) =>
    group.sort((a, b) => (basename(a.source.path) < basename(b.source.path) ? -1 : 1)),
  );
}

/** Splits the changed sources into read tasks, and tracks each source until its last batch is written. */
export class SourceQueue {
  /** An estimate: of a file that grew, only the growth counts. */
  readonly totalBytes: number = 0;
  completedBytes = 0;
  readonly completedSources = new Set<SourceFile>();
  readonly delayedSources: SourceFile[] = [];
  private readonly groups: SourceFile[][];
  private readonly unreadBytes = new Map<SourceFile, number>();
  private readonly activeJobs = new Map<number, { sourceFile: SourceFile; readState: SourceReadState }>();
  private nextGroupIndex = 0;
  private lastJobId = 0;

  constructor(
    private readonly store: Store,
    sourceFiles: SourceFile[],
  ) {
    this.groups = groupInReadOrder(sourceFiles);
    for (const sourceFile of sourceFiles) {
      const { adapter, source, size } = sourceFile;
      const previousSize = findSource(store, adapter.name, source.path)?.size ?? 0;
      const byteCount = size >= previousSize ? size - previousSize : size;
      this.unreadBytes.set(sourceFile, byteCount);
      this.totalBytes += byteCount;
    }
  }

  get isDone(): boolean {
    return this.nextGroupIndex === this.groups.length && this.activeJobs.size === 0;
  }

  takeNextTask(fullScan: boolean): ReadTask | undefined {
    const jobs: ReadJob[] = [];
    let bytes = 0;
    while (bytes < TARGET_TASK_BYTES && jobs.length < TARGET_JOBS_PER_TASK) {
      const group = this.groups[this.nextGroupIndex];
      if (!group) break;
      this.nextGroupIndex++;
      for (const sourceFile of group) {
        jobs.push(this.startJob(sourceFile));
        bytes += this.unreadBytes.get(sourceFile) ?? 0;
      }
    }
    return jobs.length > 0 ? { kind: "read", jobs, bytes, fullScan } : undefined;
  }

  writeBatch(writer: Writer, jobId: number, batch: Batch): void {
    const job = this.activeJobs.get(jobId);
    if (!job) throw new Error(`received a batch for read job ${jobId}, which is not active`);
    const { sourceFile, readState } = job;
    writer.write(readState, batch);
    if (!batch.end) return;
    this.activeJobs.delete(jobId);
    this.completedBytes += this.unreadBytes.get(sourceFile) ?? 0;
    if (batch.end.outcome === "delayed") this.delayedSources.push(sourceFile);
    else if (!readState.mustRestart) this.completedSources.add(sourceFile);
  }

  private startJob(sourceFile: SourceFile): ReadJob {
    const { adapter, source, fingerprint, size, modified } = sourceFile;
    const { name: harness, version } = adapter;
    const { path, isPromptLog } = source;
    const id = ++this.lastJobId;
    const isDatabase = adapter.transcripts.getDatabaseFormat?.(source) !== undefined;
    const readState = new SourceReadState({
      harness,
      path,
      version,
      fingerprint,
      size,
      modified,
      isDatabase,
      isPromptLog,
    });
    this.activeJobs.set(id, { sourceFile, readState });
    return { id, harness, source, sourceBytes: size, cursor: findCursor(this.store, harness, path, version) };
  }
}
