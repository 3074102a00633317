/** The time of one search call to an MCP server that is already running. */
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { Bench } from "../bench.ts";
import { readPeakMb, waitForDescendants } from "../execute.ts";
import type { Sample } from "../interleave.ts";
import { buildCommand, type Tool } from "../tools.ts";

interface Server {
  client: Client;
  pid: number;
}

async function connectServer(bench: Bench, tool: Tool): Promise<Server> {
  bench.prepareTool(tool);
  const { env, cwd } = buildCommand(tool, []);
  const transport = new StdioClientTransport({
    command: tool.program,
    args: tool.mcp?.args,
    env,
    cwd,
    stderr: "ignore",
  });
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(transport);
  return { client, pid: transport.pid ?? 0 };
}

async function callSearch({ client, pid }: Server, name: string, query: string): Promise<Sample> {
  const start = performance.now();
  const result = await client.callTool({ name, arguments: { query } });
  const ms = performance.now() - start;
  const text = result.content.map((block) => (block.type === "text" ? block.text : "")).join("\n");
  if (result.isError) throw new Error(text);
  // A message about no hits may repeat the query, but not a session's id or ref.
  return { ms, peakMb: readPeakMb(pid), caveat: /\b[0-9a-f]{8}\b/.test(text) ? undefined : "no hits" };
}

/** Measures one row for each of `kinds`. `listTools` is called only if a row is selected. */
export async function measureMcpCalls(
  bench: Bench,
  rowPrefix: string,
  listTools: () => Tool[],
  kinds: (keyof Bench["queries"]["kinds"])[],
): Promise<void> {
  const servers = new Map<Tool, Server>();
  for (const kind of kinds) {
    await bench.measureRow(`${rowPrefix}: ${kind}`, () =>
      bench.compareTools(listTools(), (tool) => async () => {
        const server = servers.get(tool) ?? (await connectServer(bench, tool));
        servers.set(tool, server);
        return callSearch(server, tool.mcp?.tool ?? "", bench.queries.kinds[kind]);
      }),
    );
  }
  for (const { client } of servers.values()) await client.close();
  waitForDescendants(bench.hark.program);
}

export function measureMcp(bench: Bench): Promise<void> {
  const listTools = (): Tool[] => bench.tools.filter((tool) => tool.mcp);
  return measureMcpCalls(bench, "MCP call", listTools, ["rare word", "two words", "long question"]);
}
