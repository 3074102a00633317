import { syncMachines } from "../../app/sync.ts";
import { renderSyncReport } from "../../render/sync.ts";
import { getAudience } from "../audience.ts";
import { type CommandContext, EXIT, printReport } from "../context.ts";

export async function runCommand(context: CommandContext): Promise<number> {
  const { app, flags } = context;
  const canPrompt = getAudience(app.environment.home.env) !== "program";
  const report = await syncMachines(app, { host: flags.sync || undefined, canPrompt });
  printReport(context, report, renderSyncReport);
  return report.complete ? EXIT.ok : EXIT.failure;
}
