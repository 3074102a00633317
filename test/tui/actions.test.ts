/** The picker's keys that act on a session. */
import { expect, test } from "bun:test";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import { installFakeClis } from "../support/fake-cli.ts";
import { createTempDirectoryFactory, listSessions, runHark } from "../support/hark.ts";
import { createTerminalFactory, waitForSelection } from "../support/picker.ts";
import { buildExchange } from "../support/semantic.ts";
import { KEY, toControlKey } from "../support/terminal.ts";

const createHome = createTempDirectoryFactory();
const startHark = createTerminalFactory();

/** Opens the picker with the second of two sessions selected. */
async function createFixture() {
  const home = createHome();
  const project = join(home, "shop");
  mkdirSync(project);
  const session = writeClaudeSession(home, { cwd: project, steps: buildExchange("repair the invoice export") });
  writeClaudeSession(home, { time: Date.now() - 5000, steps: buildExchange("a newer task") });
  const { PATH, listCalls } = installFakeClis(home, { claude: "", codex: "echo codex started" });
  await runHark(home, ["--maintain"]);
  const terminal = startHark(home, ["-i"], { env: { PATH } });
  await terminal.waitForScreen("2 sessions");
  terminal.sendKeys(KEY.down);
  await waitForSelection(terminal, "repair the invoice export");
  return { home, project, terminal, listCalls, ...session };
}

test("Ctrl+Y copies the resume command", async () => {
  const { terminal, id } = await createFixture();
  terminal.sendKeys(toControlKey("y"));
  await terminal.waitForScreen("copied: ");
  expect(terminal.copiedTexts).toEqual([`cd ~/shop && claude --resume ${id}`]);
});

test("F2 renames, also with the name typed ahead, and Ctrl+S toggles the star", async () => {
  const { home, terminal, id } = await createFixture();
  terminal.sendKeys(KEY.f2, toControlKey("u"), "发票 plan", KEY.enter, toControlKey("s"));
  await waitForSelection(terminal, "★ 发票 plan");
  expect(await listSessions(home, ["--starred"])).toMatchObject([{ id, title: "发票 plan" }]);
  terminal.sendKeys(toControlKey("s"));
  await terminal.waitForScreen("removed the star");
  expect(await listSessions(home, ["--starred"])).toEqual([]);
  terminal.sendKeys("plan");
  await terminal.waitForScreen(/1 session\n.*\n▸.*发票 plan/);
});

test("Ctrl+E writes what --export prints, in the format of the extension, and overwrites nothing", async () => {
  const { home, terminal, ref } = await createFixture();
  terminal.sendKeys(toControlKey("e"), KEY.enter);
  await terminal.waitForScreen(`exported to hark-${ref}.md`);
  expect(readFileSync(join(home, `hark-${ref}.md`), "utf8")).toBe((await runHark(home, ["--export", ref])).stdout);
  terminal.sendKeys(toControlKey("e"), KEY.enter);
  await terminal.waitForScreen("already exists");
  terminal.sendKeys(toControlKey("e"), toControlKey("u"), "~/shop/page.html", KEY.enter);
  await terminal.waitForScreen("exported to ~/shop/page.html");
  expect(readFileSync(join(home, "shop", "page.html"), "utf8")).toMatch(/^<!doctype html>.*invoice export/is);
});

test("Ctrl+X forgets only after y", async () => {
  const { home, terminal, ref } = await createFixture();
  terminal.sendKeys(toControlKey("x"));
  expect(await terminal.waitForScreen("Forget this session?")).toContain(ref);
  terminal.sendKeys(KEY.enter);
  await terminal.waitForScreen("nothing was forgotten");
  expect(await listSessions(home, [])).toHaveLength(2);
  terminal.sendKeys(toControlKey("x"));
  await terminal.waitForScreen("Forget this session?");
  terminal.sendKeys("y");
  await terminal.waitForScreen((screen) => screen.includes("1 session\n") && !screen.includes("invoice"));
  expect(await listSessions(home, [])).toMatchObject([{ title: "a newer task" }]);
});

test("Ctrl+G starts the chosen harness in the session's directory, told to read the recap", async () => {
  const { terminal, project, ref, listCalls } = await createFixture();
  terminal.sendKeys(toControlKey("g"));
  await terminal.waitForScreen(/▸ Claude Code\n +Codex.*\n↑↓ move/);
  terminal.sendKeys(KEY.down, KEY.enter);
  await terminal.waitForScreen("codex started");
  expect(listCalls()).toMatchObject([{ cwd: project }]);
  expect(listCalls()[0].argv.at(-1)).toContain(`--recap ${ref}`);
});
