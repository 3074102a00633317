/** `--maintain`, and `--reindex` with no query. */
import { runMaintenance } from "../../app/maintain.ts";
import { renderMaintenanceResult } from "../../render/maintenance.ts";
import { type CommandContext, EXIT, printReport } from "../context.ts";

export async function runCommand(context: CommandContext): Promise<number> {
  const { app, flags } = context;
  const result = await runMaintenance(app.environment, { reindex: flags.reindex, progress: app.progress });
  printReport(context, result, renderMaintenanceResult);
  return result.complete ? EXIT.ok : EXIT.failure;
}
