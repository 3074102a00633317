import { verifyStorage } from "../../maintenance/verify.ts";
import { renderVerifyResult, toVerifyView } from "../../render/maintenance.ts";
import { type CommandContext, EXIT, printReport } from "../context.ts";

export async function runCommand(context: CommandContext): Promise<number> {
  const result = await verifyStorage(context.app.environment, context.app.progress);
  printReport(context, toVerifyView(result, context.renderOptions), renderVerifyResult);
  return result.ok ? EXIT.ok : EXIT.failure;
}
