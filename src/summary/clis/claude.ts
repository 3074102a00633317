import { getErrorMessage } from "../../lib/errors.ts";
import type { CliInvoker } from "../backend.ts";

export const invokeClaude: CliInvoker = async ({ runCli }, instruction, input) => {
  // --tools is variadic, so another flag must follow its value.
  const commonArgs = ["--tools", "", "--strict-mcp-config", "--no-session-persistence", instruction];
  try {
    return await runCli(["-p", "--safe-mode", ...commonArgs], input);
  } catch (error) {
    if (!/unknown option.*--safe-mode/.test(getErrorMessage(error))) throw error;
    return runCli(["-p", "--settings", '{"disableAllHooks":true}', "--disable-slash-commands", ...commonArgs], input);
  }
};
