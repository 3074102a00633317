/** The child process that runs the picker's use cases, so that none of them blocks the UI thread. */
import { type BrowseRequest, SessionBrowser } from "../app/browse.ts";
import type { AppContext } from "../app/context.ts";
import type { ForgetReport } from "../app/forget.ts";
import { PersistentIndex } from "../app/persistent-index.ts";
import { getFreshness, withAppIndex } from "../app/with-index.ts";
import type { AnnotationFields } from "../core/annotations.ts";
import { type Environment, resolveEnvironment } from "../core/environment.ts";
import { type Notice, NoticeError } from "../core/notice.ts";
import type { Role } from "../core/turn.ts";
import { getErrorMessage } from "../lib/errors.ts";

export interface ServiceOptions {
  isDemo?: boolean;
  reveal?: boolean;
}

export interface Progress {
  step: string;
  fraction: number;
}

export type Service = ReturnType<typeof createService>;

export interface ServiceRequest {
  method: keyof Service;
  args: unknown[];
  /** The same in every request to one process. */
  options: ServiceOptions;
}

/** Requests are answered in order, each by one "result" or "error". */
export type ServiceMessage =
  | { kind: "result"; value: unknown }
  | { kind: "error"; message: string; notice?: Notice }
  | { kind: "progress"; progress: Progress };

const PROGRESS_INTERVAL_MS = 100;
/** Each search of a large index leaves megabytes of typed arrays, which the automatic GC lets accumulate. */
const GC_THRESHOLD_RSS_BYTES = 160 * 1024 * 1024;

function sendMessage(message: ServiceMessage): void {
  if (process.connected) process.send?.(message);
}

function createService(environment: Environment, { isDemo, reveal }: ServiceOptions) {
  let nextProgressTime = 0;
  const context: AppContext = {
    environment,
    isDemo,
    refreshPolicy: "none",
    progress(step, doneCount, totalCount) {
      if (performance.now() < nextProgressTime) return;
      nextProgressTime = performance.now() + PROGRESS_INTERVAL_MS;
      sendMessage({ kind: "progress", progress: { step, fraction: Math.min(1, doneCount / Math.max(1, totalCount)) } });
    },
  };
  const index = new PersistentIndex(context);
  const browser = new SessionBrowser(reveal);

  return {
    search: (request: BrowseRequest) => index.use((openIndex) => browser.search(openIndex, request)),
    listHarnesses: () => index.use((openIndex) => browser.listHarnesses(openIndex)),
    getPreview: (ref: string) => index.use((openIndex) => browser.getPreview(openIndex, ref)),
    listHitTurns: (ref: string) => index.use((openIndex) => browser.listHitTurns(openIndex, ref)),
    readTurns: (ref: string, firstTurn: number, lastTurn: number) =>
      index.use((openIndex) => browser.readTurns(openIndex, ref, firstTurn, lastTurn)),
    isSearchStale: () => index.use((openIndex) => browser.isSearchStale(openIndex)),

    async readWholeTurn(ref: string, turn: number): Promise<string> {
      const { openSessionPage } = await import("../app/open.ts");
      return index.use(async (openIndex) => {
        const { page } = openSessionPage(openIndex, {
          target: `${ref}:${turn}-${turn}`,
          filters: {},
          full: true,
          reveal,
        });
        return (await page?.turns.next())?.value?.text ?? "";
      });
    },

    /** Indexes everything on disk for `roles`. */
    refreshIndex(roles: readonly Role[]) {
      const refreshPolicy = { budgetMs: Infinity, lockTimeoutMs: Infinity };
      return withAppIndex({ ...context, refreshPolicy }, roles, getFreshness);
    },

    async listTranscriptDirectories(): Promise<string[]> {
      const { getStatusReport } = await import("../app/status.ts");
      return (await getStatusReport(context)).harnesses.flatMap(({ folders }) => folders);
    },

    async getResumeCommand(ref: string) {
      return (await import("../app/resume.ts")).getResumeCommand(context, { ref, reveal });
    },

    async annotateSession(ref: string, changes: AnnotationFields) {
      const { annotateInOpenIndex } = await import("../app/annotate.ts");
      return index.use((openIndex) => annotateInOpenIndex(openIndex, { ref, changes, reveal }));
    },

    async exportSession(ref: string, path: string): Promise<void> {
      const { writeExportFile } = await import("./export-file.ts");
      return index.use((openIndex) => writeExportFile(openIndex, { ref, reveal }, path));
    },

    async listHandoverTargets() {
      return (await import("../app/handover.ts")).listHandoverTargets(environment);
    },

    /** Returns what `forgetSession` would remove. */
    async planForget(ref: string): Promise<ForgetReport> {
      return (await import("../app/forget.ts")).planForgetByRef(context, ref);
    },

    async forgetSession(ref: string): Promise<ForgetReport> {
      return (await import("../app/forget.ts")).forgetByRef(context, { ref, confirm: () => {} });
    },
  };
}

/** Returns the exit code when the picker has disconnected and every request that it sent is complete. */
export async function servePickerRequests(): Promise<number> {
  let service: Service | undefined;
  let queue = Promise.resolve();
  const runRequest = async ({ method, args, options }: ServiceRequest): Promise<void> => {
    try {
      service ??= createService(resolveEnvironment(process.env), options);
      sendMessage({ kind: "result", value: await Reflect.apply(service[method], undefined, args) });
    } catch (error) {
      const notice = error instanceof NoticeError ? error.notice : undefined;
      sendMessage({ kind: "error", message: getErrorMessage(error), notice });
    }
    if (method === "search" && process.memoryUsage.rss() > GC_THRESHOLD_RSS_BYTES) Bun.gc(true);
  };
  process.on("message", (request: ServiceRequest) => {
    queue = queue.then(() => runRequest(request));
  });
  await new Promise((resolve) => process.once("disconnect", resolve));
  await queue;
  return 0;
}
