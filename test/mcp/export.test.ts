import { expect, test } from "bun:test";
import { isSelfInvocation } from "../../src/core/self-invocation.ts";
import { writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory, runHark } from "../support/hark.ts";
import { connectMcpClient } from "../support/mcp.ts";

const createHome = createTempDirectoryFactory();
const CLINE_LIMIT_BYTES = 8000;

test.each(["markdown", "html"])("the pages of an export join to the command line's %s", async (format) => {
  const home = createHome();
  const steps = Array.from({ length: 12 }, (_, index) => ({ assistant: `${index} ${"数据库 timeout ".repeat(100)}` }));
  const { ref } = writeClaudeSession(home, { steps });
  await using server = await connectMcpClient(home, { clientName: "Cline" });
  const pages = [];
  for (let args = { ref, format }; args; ) {
    const text = await server.getText("export", args);
    expect(Buffer.byteLength(text)).toBeLessThan(CLINE_LIMIT_BYTES);
    const [page, nextCall = "null"] = text.split("\n→ the rest: export ");
    pages.push(page);
    args = JSON.parse(nextCall);
  }
  expect(pages.length).toBeGreaterThan(2);
  expect(pages.join("")).toBe((await runHark(home, ["--export", ref, "--format", format])).stdout);
});

test("a call of any of the server's tools is a self-invocation", async () => {
  await using server = await connectMcpClient(createHome());
  const { tools } = await server.client.listTools();
  expect(tools).not.toBeEmpty();
  expect(tools.filter(({ name }) => !isSelfInvocation({ tool: `mcp__hark__${name}` }))).toEqual([]);
});
