import { unexcludeProjects } from "../../app/exclude.ts";
import { renderUnexcludeReport } from "../../render/exclusions.ts";
import { type CommandContext, EXIT, printReport } from "../context.ts";

export async function runCommand(context: CommandContext): Promise<number> {
  printReport(context, await unexcludeProjects(context.app, context.flags.unexclude ?? ""), renderUnexcludeReport);
  return EXIT.ok;
}
