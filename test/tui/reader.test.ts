import { beforeAll, expect, test } from "bun:test";
import { writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory, runHark, waitUntil } from "../support/hark.ts";
import { createTerminalFactory, findCell, type StartOptions } from "../support/picker.ts";
import { buildKey, SECRET_FRAGMENT } from "../support/secrets.ts";
import { KEY, toControlKey } from "../support/terminal.ts";

const home = createTempDirectoryFactory()();
const startHark = createTerminalFactory();
const MARKDOWN_REPLY = "## Findings\n\nThe **walrus** cache is `stale`:\n\n- first point";
const HIT_TURNS = [5, 1200, 2990];

writeClaudeSession(home, {
  steps: [
    { user: "inspect the cache" },
    { assistant: MARKDOWN_REPLY },
    { cmd: "cat cache.log", output: "entry one\nentry two" },
    { edit: "/work/app/cache.ts", oldText: "const ttl = 0;", newText: `const ttl = 60; // ${buildKey("gh", "p_")}` },
  ],
});
writeClaudeSession(home, {
  steps: Array.from({ length: 3000 }, (_, index) => ({
    user: `message ${index + 1}${HIT_TURNS.includes(index + 1) ? " narwhal" : ""}.`,
  })),
});
writeClaudeSession(home, {
  steps: [{ user: "read the log" }, { cmd: "cat big.log", output: `${"filler line\n".repeat(9000)}capybara here\n` }],
});
const DEGENERATE_REPLIES = [
  "> ".repeat(15_000),
  "[".repeat(30_000),
  "*a **b ".repeat(4000),
  `${"|a".repeat(3000)}\n${"|-".repeat(3000)}`,
];
writeClaudeSession(home, {
  steps: [
    { user: "show the okapi" },
    ...DEGENERATE_REPLIES.map((assistant) => ({ assistant })),
    { user: "last prompt" },
  ],
});
beforeAll(() => runHark(home, ["--maintain"]));

async function openReader(query: string, options?: StartOptions) {
  const terminal = startHark(home, ["-i", query], options);
  await terminal.waitForScreen("1 session");
  terminal.sendKeys(KEY.right);
  await terminal.waitForScreen(/hit \d+\/\d+/);
  return terminal;
}

const getMarkedText = (screen: string) => screen.match(/^▎.*/gm)?.join("\n");

test("renders Markdown and diffs, with secrets masked, and t unfolds tool output", async () => {
  const terminal = await openReader("walrus");
  expect(terminal.screen).toContain("The walrus cache is stale:");
  expect(findCell(terminal, "Findings").isBold()).toBeTruthy();
  expect(findCell(terminal, "walrus").isBgDefault()).toBe(false);
  expect(terminal.screen).toMatch(/- ?const ttl = 0;\n +\+ ?const ttl = 60;/);
  expect(terminal.screen).toMatch(/\$ cat cache.log\n +▸ output, 2 lines/);
  expect(terminal.screen).not.toContain("entry two");
  terminal.sendKeys("t");
  await terminal.waitForScreen("entry two");
  expect(terminal.rawOutput).not.toMatch(SECRET_FRAGMENT);
});

test("y copies the marked turn's source text, and the left arrow returns to the search", async () => {
  const terminal = await openReader("walrus");
  terminal.sendKeys("y", KEY.tab, "y");
  await waitUntil(() => terminal.copiedTexts.length === 2, "two turns are copied");
  expect(terminal.copiedTexts).toEqual([MARKDOWN_REPLY, "cat cache.log"]);
  terminal.sendKeys(KEY.left);
  await terminal.waitForScreen("❯ walrus");
});

test("n and N step through the hits of a long session, and wrap around", async () => {
  const terminal = await openReader("narwhal");
  for (const [keys, turn] of [
    ["gn", 5],
    ["n", 1200],
    ["n", 2990],
    ["nn", 1200],
    ["N", 5],
    ["N", 2990],
  ] as const) {
    terminal.sendKeys(keys);
    const screen = await terminal.waitForScreen(`hit ${HIT_TURNS.indexOf(turn) + 1}/3 · #${turn}/3000`);
    expect(getMarkedText(screen)).toContain(`message ${turn} narwhal.`);
  }
});

test("scrolls by line and by page, and keeps its turn through a resize", async () => {
  const terminal = await openReader("narwhal");
  terminal.sendKeys(KEY.end);
  await terminal.waitForScreen(/message 3000\.\n← back/);
  terminal.sendKeys(KEY.wheelUp);
  await terminal.waitForScreen(/message 2999\.\n← back/);
  terminal.sendKeys(KEY.home, KEY.pageDown.repeat(30), KEY.down.repeat(3));
  expect(getMarkedText(await terminal.waitForScreen("#262/3000"))).toContain("message 262.");
  terminal.resize(60, 15);
  await terminal.waitForScreen(/#262\/3000\n[\s\S]*▎ +message 262\.[\s\S]*F1 keys$/);
});

test("opens at a match deep inside a long tool output", async () => {
  const terminal = await openReader("capybara");
  expect(getMarkedText(terminal.screen)).toContain("capybara here");
  expect(terminal.screen).toMatch(/characters cut: hark --open \w+:3-3 --full/);
});

test("survives degenerate Markdown and a terminal of a few cells", async () => {
  const terminal = await openReader("okapi");
  terminal.sendKeys(KEY.tab.repeat(5));
  await terminal.waitForScreen(/#6\/6[\s\S]*last prompt/);
  terminal.resize(4, 2);
  await terminal.waitForScreen(/\nF1/);
  terminal.sendKeys(KEY.up, KEY.left);
  await terminal.waitForScreen((screen) => !screen.includes("#"));
  terminal.resize(80, 24);
  await terminal.waitForScreen("❯ okapi");
});

test("the right arrow moves a cursor that is inside the query, and Ctrl+O always reads", async () => {
  const terminal = startHark(home, ["-i", "walru"]);
  await terminal.waitForScreen("1 session");
  terminal.sendKeys(KEY.left, KEY.right, "s", KEY.left);
  await terminal.waitForScreen("❯ walrus");
  terminal.sendKeys(toControlKey("o"));
  await terminal.waitForScreen("hit 1/1");
});
