/** Connects the SDK's own client to the compiled binary's MCP server. */
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { BINARY, buildTestEnv, type RunOptions } from "./hark.ts";

interface McpOptions extends RunOptions {
  clientName?: string;
  clientOptions?: ConstructorParameters<typeof Client>[1];
}

export async function connectMcpClient(home: string, options: McpOptions = {}) {
  const { cwd = home, binary = BINARY, clientName = "test", clientOptions } = options;
  const client = new Client({ name: clientName, version: "1" }, clientOptions);
  const env = buildTestEnv(home, options.env) as Record<string, string>;
  const transport = new StdioClientTransport({ command: binary, args: ["--mcp"], env, cwd });
  await client.connect(transport);
  const callTool = async (name: string, args: Record<string, unknown> = {}, _meta?: Record<string, unknown>) => {
    const { content, isError } = await client.callTool({ name, arguments: args, _meta });
    return { text: (content as { text: string }[]).map(({ text }) => text).join(""), isError: isError === true };
  };
  /** Throws if the tool reports an error. */
  const getText = async (...args: Parameters<typeof callTool>) => {
    const result = await callTool(...args);
    if (result.isError) throw new Error(result.text);
    return result.text;
  };
  return { client, pid: transport.pid ?? 0, callTool, getText, [Symbol.asyncDispose]: () => client.close() };
}

/** The arguments of the `open` call that follows `prefix` in a tool's result; null if there is none. */
export function parseOpenHint(text: string, prefix: string) {
  return JSON.parse(new RegExp(`${prefix}open (\\{.*?\\})`).exec(text)?.[1] ?? "null");
}
