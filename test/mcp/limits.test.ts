/** A result never exceeds what its client shows whole, and following its hints reads every character. */
import { beforeAll, describe, expect, test } from "bun:test";
import { writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory, runHark } from "../support/hark.ts";
import { connectMcpClient, parseOpenHint } from "../support/mcp.ts";

const home = createTempDirectoryFactory()();
const buildLines = (count: number, prefix: string) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

for (let session = 0; session < 120; session++) {
  const steps = [1, 2, 3].map((turn) => ({ user: `ledger ${session} ${turn} ${"台帳 entry ".repeat(200)}` }));
  writeClaudeSession(home, { cwd: `/p/${"深い/".repeat(30)}`, steps });
}
const manyPrompts = writeClaudeSession(home, {
  steps: buildLines(300, "数据库迁移".repeat(80)).map((user) => ({ user })),
});
const [firstLines, outputLines, lastLines] = [
  buildLines(4000, "行🙂a"),
  buildLines(100, `${"出".repeat(120)}b`),
  buildLines(5000, "c"),
];
const longTurns = writeClaudeSession(home, {
  steps: [
    { user: firstLines.join("\n") },
    { cmd: "make", output: outputLines.join("\n") },
    { user: lastLines.join("\n") },
  ],
});
beforeAll(() => runHark(home, ["--wait"]));

/** Follows the next-page hints from `args`, and returns each page. */
async function readPages(server, args: object) {
  const pages: string[] = [];
  for (let nextArgs = args; nextArgs; ) {
    const page = await server.getText("open", nextArgs);
    pages.push(page);
    nextArgs = parseOpenHint(page, "characters cut: ") ?? parseOpenHint(page, "the rest: ");
  }
  return pages;
}

function joinTurnText(pages: string[], turn: number) {
  const turnPattern = new RegExp(`^#${turn} [^:]*: (.*?)\\n(?: {2}\\[\\d+ characters cut|#\\d|→|(?![^]))`, "ms");
  return pages.map((page) => turnPattern.exec(page)?.[1]?.replaceAll("\n  ", "\n") ?? "").join("");
}

describe.each([
  ["@cline/core", 7500],
  ["codex-mcp-client", 9500],
  ["unlisted-client", 19_000],
  ["claude-code", 30_000],
])("%s, limited to %d bytes", (clientName, maxBytes) => {
  test("every tool stays within the limit, and ends with its own hints", async () => {
    await using server = await connectMcpClient(home, { clientName });
    const defaultText = await server.getText("search", { query: "ledger" });
    expect(Buffer.byteLength(defaultText)).toBeLessThanOrEqual(Math.min(maxBytes, 8000));
    expect(defaultText).toContain('repeat with "limit": 360');
    for (const [tool, args, expectedHint] of [
      ["search", { query: "ledger", limit: 5000 }, "narrow it"],
      ["search", { query: "ledger", limit: 5000, context: true }, "narrow it"],
      ["sessions", { limit: 5000 }, "narrow it"],
      ["open", { ref: manyPrompts.ref }, "the rest: "],
      ["recap", { ref: manyPrompts.ref }, "read the end: "],
    ] as const) {
      const text = await server.getText(tool, args);
      expect(Buffer.byteLength(text)).toBeWithin(maxBytes / 4, maxBytes + 1);
      expect(text).toContain(expectedHint);
      expect(text).not.toContain("size limit");
    }
  });

  test("the next-page calls skip no text", async () => {
    await using server = await connectMcpClient(home, { clientName });
    const pages = await readPages(server, { ref: `${longTurns.ref}:1-4` });
    expect(Math.max(...pages.map((page) => Buffer.byteLength(page)))).toBeLessThanOrEqual(maxBytes);
    expect(joinTurnText(pages, 1)).toBe(firstLines.join("\n"));
    expect(joinTurnText(pages, 3)).toBe(outputLines.join("\n"));
    expect(joinTurnText(pages, 4)).toBe(lastLines.join("\n"));
  });
});

test("a tool output that is cut twice, in its middle and by the limit, is continued from its start", async () => {
  await using server = await connectMcpClient(home, { clientName: "Cline" });
  const [, ...pages] = await readPages(server, { ref: `${longTurns.ref}:3-3` });
  expect(joinTurnText(pages, 3)).toBe(outputLines.join("\n"));
});

test("a page of short lines has at most 2,000 of them", async () => {
  await using server = await connectMcpClient(home);
  expect((await server.getText("open", { ref: `${longTurns.ref}:4-4` })).split("\n").length).toBeWithin(1000, 2001);
});

test("the client is also recognized in the protocol version without a handshake", async () => {
  const clientOptions = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
  await using server = await connectMcpClient(home, { clientName: "Cline", clientOptions });
  expect(Buffer.byteLength(await server.getText("open", { ref: manyPrompts.ref }))).toBeLessThanOrEqual(7500);
});
