import { unforgetByRef } from "../../app/forget.ts";
import { renderUnforgetReport } from "../../render/exclusions.ts";
import { type CommandContext, EXIT, printReport } from "../context.ts";

export async function runCommand(context: CommandContext): Promise<number> {
  printReport(context, await unforgetByRef(context.app, context.flags.unforget ?? ""), renderUnforgetReport);
  return EXIT.ok;
}
