import { CHAT_EXPORT_ADAPTERS } from "../../adapters/chat-exports/index.ts";
import { importFromTool } from "../../app/import.ts";
import { importChatExport } from "../../app/import-chats.ts";
import { UsageError } from "../../lib/errors.ts";
import { renderChatImportResult, renderImportResult } from "../../render/maintenance.ts";
import { type CommandContext, EXIT, printReport } from "../context.ts";

export async function runCommand(context: CommandContext): Promise<number> {
  const { app, flags, words, readsStdin } = context;
  const tool = flags.import ?? "";
  const adapter = CHAT_EXPORT_ADAPTERS.find(({ name }) => name === tool);
  if (!adapter) {
    if (words.length > 0 || readsStdin) throw new UsageError(`--import ${tool} takes no path; it finds ${tool}'s data`);
    printReport(context, await importFromTool(tool, app.environment, app.progress), renderImportResult);
    return EXIT.ok;
  }
  const [path, ...otherWords] = words;
  if (!path || otherWords.length > 0 || readsStdin) {
    throw new UsageError(
      `--import ${tool} needs one path: the export's zip file, its directory or its conversations.json; quote a path with spaces`,
    );
  }
  printReport(context, await importChatExport(app, adapter, path), renderChatImportResult);
  return EXIT.ok;
}
