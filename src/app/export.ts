/** Reads a whole session as a stream of entries, with secrets masked and home directories shortened. */
import { type ExportEntry, groupTurns } from "../sessions/export-entries.ts";
import { openSession, type SessionPage } from "../sessions/open.ts";
import { resolveRef } from "../sessions/refs.ts";
import type { SessionView, TurnView } from "../sessions/result.ts";
import { listCommands } from "../store/commands.ts";
import type { AppContext, IndexFreshness } from "./context.ts";
import { resolveSelectedRef, type SessionSelector } from "./session-selector.ts";
import { getFreshness, type RefreshedIndex, withAppIndex } from "./with-index.ts";

export interface ExportRequest extends SessionSelector {
  reveal?: boolean;
}

export interface SessionExport extends IndexFreshness {
  session: SessionView;
  /** Lazy: one entry is in memory at a time. */
  entries: AsyncGenerator<ExportEntry>;
}

/** A session from another machine has its own home directory, which its project names. */
const PROJECT_HOME = /^(?:\/home\/|\/Users\/|[A-Za-z]:\\Users\\)[^/\\]+/;
/** Streamed text is garbage at once, but is otherwise collected too late to bound the peak. */
const GC_INTERVAL_CHARS = 16 * 1024 * 1024;

function createHomeAbbreviator(homeDirectory: string, project: string | null): (text: string) => string {
  const directories = [homeDirectory, ...(PROJECT_HOME.exec(project ?? "") ?? [])].filter((path) => path.length > 1);
  if (directories.length === 0) return String;
  const pattern = new RegExp(`(?<![\\w.])(?:${directories.map(RegExp.escape).join("|")})(?![\\w-]|\\.\\w)`, "g");
  return (text) => text.replace(pattern, "~");
}

async function* abbreviateTurns(
  turns: AsyncIterable<TurnView>,
  abbreviate: (text: string) => string,
): AsyncGenerator<TurnView> {
  let charCount = 0;
  for await (const turn of turns) {
    const { text, label, diff, output } = turn;
    yield {
      ...turn,
      text: abbreviate(text),
      label: label && abbreviate(label),
      diff: diff && abbreviate(diff),
      output: output && abbreviate(output),
    };
    charCount += text.length;
    if (charCount < GC_INTERVAL_CHARS) continue;
    Bun.gc(true);
    charCount = 0;
  }
}

export function openSessionExport(index: RefreshedIndex, request: ExportRequest): SessionExport {
  const { ref, id } = resolveRef(index, resolveSelectedRef(index, request));
  const openRequest = { target: ref, filters: { roles: request.filters?.roles }, full: true, reveal: request.reveal };
  // The full text of every output over the index's limit would not fit in memory.
  const { session, turns } = openSession(index, openRequest, async () => new Map()) as SessionPage;
  const abbreviate = createHomeAbbreviator(index.environment.home.directory, session.project);
  return {
    ...getFreshness(index),
    session: { ...session, title: abbreviate(session.title), project: session.project && abbreviate(session.project) },
    entries: groupTurns(abbreviateTurns(turns, abbreviate), listCommands(index.store, id)),
  };
}

/** The entries can be read only inside `callback`, which runs again after a recovery (see `withIndex`). */
export function withSessionExport<Result>(
  context: AppContext,
  request: ExportRequest,
  callback: (sessionExport: SessionExport) => Promise<Result>,
): Promise<Result> {
  return withAppIndex(context, [], (index) => callback(openSessionExport(index, request)));
}
