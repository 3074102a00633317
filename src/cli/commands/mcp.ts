import { logMessage } from "../../lib/log.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { isTerminal, STDIN } from "../terminal.ts";

export async function runCommand({ app }: CommandContext): Promise<number> {
  if (isTerminal(STDIN)) {
    logMessage("info", "serving MCP on stdio until Ctrl-D; hark --setup registers it with your agents");
  }
  const { serveMcp } = await import("../../mcp/server.ts");
  await serveMcp(app.environment);
  return EXIT.ok;
}
