/** The MCP configuration formats that several harnesses share. */
import type { McpConfig } from "../types.ts";

/** `{"mcpServers": {name: {"command", "args"}}}`, with the `extraFields` that the harness requires in an entry. */
export function createJsonMcpConfig(file: string, extraFields: object = {}): McpConfig {
  return { file, key: "mcpServers", buildEntry: ([command, ...args]) => ({ ...extraFields, command, args }) };
}

/** `PROGRAM mcp add NAME -- COMMAND…` and `PROGRAM mcp remove NAME`. */
export function createMcpCliCommands(program: string, ...flags: string[]): McpConfig["cli"] {
  return {
    getAddArgv: (name, command) => [program, "mcp", "add", ...flags, name, "--", ...command],
    getRemoveArgv: (name) => [program, "mcp", "remove", ...flags, name],
  };
}
