/** Imports the data export of a chat service. The export is only read. */
import { resolve } from "node:path";
import type { ChatExportAdapter } from "../adapters/chat-exports/index.ts";
import { assertSupportedArchiveFormat } from "../archive/manifest.ts";
import { getTempDirectory, removeStaleTempDirectories, withTempRoot } from "../archive/replay.ts";
import { getArchiveSelection } from "../archive/selection.ts";
import { expandHome } from "../core/environment.ts";
import { loadExclusions } from "../core/exclusions.ts";
import { createNotice, type Notice, NoticeError } from "../core/notice.ts";
import { archiveConversations, indexConversations } from "../import/chats/importer.ts";
import { type StagedExport, stageChatExport } from "../import/chats/staging.ts";
import { FULL_REFRESH } from "../ingest/refresh.ts";
import { getErrorMessage } from "../lib/errors.ts";
import type { AppContext } from "./context.ts";
import type { ImportResult } from "./import.ts";
import { refreshOpenIndex, withIndex } from "./with-index.ts";

/** Printed by `--json`: fields are added, never changed. */
export interface ChatImportResult extends ImportResult {
  /** The number of sessions from an earlier import that gained turns or a title. */
  updated: number;
}

function listStagingNotes({ forgottenCount, invalidCount }: StagedExport): Notice[] {
  return [
    ...(forgottenCount > 0 ? [createNotice("import.chatsForgotten", { forgottenCount })] : []),
    ...(invalidCount > 0 ? [createNotice("import.chatsInvalid", { invalidCount })] : []),
  ];
}

function importStagedExport(
  { environment, progress }: AppContext,
  adapter: ChatExportAdapter,
  stagedExport: StagedExport,
): Promise<ChatImportResult> {
  const { name } = adapter;
  const { conversations, forgottenCount } = stagedExport;
  // The full scan indexes the conversations that only the archive has, so that an older export cannot replace them.
  return withIndex(environment, { ...FULL_REFRESH, fullScan: true, progress }, async (index) => {
    if (index.store.writeError) throw new Error(`nothing was imported: ${index.store.writeError}`);
    const chatImport = { store: index.store, environment, adapter, conversations, progress };
    const { newCount, updatedCount } = await indexConversations(chatImport);
    const isArchived = getArchiveSelection(environment).includes(name);
    const archivedCount = isArchived ? await archiveConversations(chatImport) : 0;
    await refreshOpenIndex(index, { ...FULL_REFRESH, progress });
    return {
      tool: name,
      examined: conversations.length + forgottenCount,
      imported: newCount,
      updated: updatedCount,
      harnesses: newCount > 0 ? { [name]: newCount } : {},
      archived: archivedCount,
      notes: [...listStagingNotes(stagedExport), ...(isArchived ? [] : [createNotice("import.chatsNotArchived", {})])],
    };
  });
}

export function importChatExport(
  context: AppContext,
  adapter: ChatExportAdapter,
  inputPath: string,
): Promise<ChatImportResult> {
  const { environment, progress } = context;
  const exportPath = resolve(environment.cwd, expandHome(inputPath, environment.home.directory));
  const exclusions = loadExclusions(environment);
  assertSupportedArchiveFormat(environment);
  removeStaleTempDirectories(environment);
  return withTempRoot(getTempDirectory(environment), async (tempDirectory) => {
    const stagedExport = await stageChatExport({ adapter, exportPath, tempDirectory, exclusions, progress }).catch(
      (error) => {
        const notice = createNotice("import.exportRejected", { path: exportPath, reason: getErrorMessage(error) });
        throw new NoticeError(notice, "failure");
      },
    );
    return importStagedExport(context, adapter, stagedExport);
  });
}
