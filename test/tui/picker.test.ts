import { beforeAll, describe, expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { resolveEnvironment } from "../../src/core/environment.ts";
import { withLock } from "../../src/lib/lock.ts";
import { writeClaudeSession } from "../support/claude.ts";
import { writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory, listProcessIds, runHark } from "../support/hark.ts";
import { createTerminalFactory, findCell, getSelectedRow, waitForSelection } from "../support/picker.ts";
import { buildCodexMessage, writeCodexSession } from "../support/rollouts.ts";
import { buildKey, SECRET_FRAGMENT } from "../support/secrets.ts";
import { buildExchange, setUpAndEmbed } from "../support/semantic.ts";
import { KEY, toControlKey, toPaste } from "../support/terminal.ts";

const createHome = createTempDirectoryFactory();
const startHark = createTerminalFactory();
const HOUR_MS = 3_600_000;
const STACK_TRACE = "TypeError: cannot read properties of undefined\n    at renderCart (/srv/cart.js:41:7)";

describe("the picker", () => {
  const home = createHome();
  const project = join(home, "shop");
  mkdirSync(project);
  const writeSession = (hoursAgo: number, steps: object[], cwd?: string) =>
    writeClaudeSession(home, { time: Date.now() - (hoursAgo + 0.5) * HOUR_MS, steps, cwd });
  writeSession(2, buildExchange("repair the invoice export", "The zebra column was missing."), project);
  writeSession(3, [{ user: "speed up the build" }, { cmd: "make all", output: "linker warning quokka" }]);
  writeSession(4, [{ user: "debug the cart page" }, { cmd: "node cart.js", output: STACK_TRACE, isError: true }]);
  writeSession(5, buildExchange(`数据库迁移失败 🎉 ${"宽".repeat(90)}`, "迁移已经修复 ✅"));
  writeSession(6, buildExchange("hostile \x1b]0;pwned\x07\x1b[2Jtitle", "hostile &#27;[31m \x1b]52;c;eA==\x07 reply"));
  writeSession(7, buildExchange(`rotate the token ${buildKey("gh", "p_")}`));
  writeCodexSession(home, buildCodexMessage("user", "rename the zebra module"));
  beforeAll(() => runHark(home, ["--maintain"]));

  test("lists the sessions newest first, and the preview follows the selection", async () => {
    const terminal = startHark(home, []);
    const screen = await terminal.waitForScreen("#2 assistant The zebra column was missing.");
    expect(getSelectedRow(screen)).toMatch(/^▸ +2h +claude +shop +repair the invoice export$/);
    expect(terminal.lines[0]).toEndWith("7 sessions");
    for (const [key, title] of [
      [KEY.down, "speed up the build"],
      [KEY.wheelDown, "debug the cart page"],
      [KEY.pageDown, "rename the zebra module"],
      [KEY.up, "rotate the token"],
      [KEY.pageUp, "repair the invoice export"],
      ["\x1b[<0;20;4M\x1b[<0;20;4m", "speed up the build"],
    ]) {
      terminal.sendKeys(key);
      expect(getSelectedRow(await terminal.waitForScreen(`#1 user ${title}`))).toContain(title);
    }
    expect(terminal.rawOutput).not.toMatch(SECRET_FRAGMENT);
  });

  test("searches as the user types, in the whole query language", async () => {
    const terminal = startHark(home, ["-i", "zeb"]);
    await terminal.waitForScreen(/❯ zeb +2 sessions/);
    terminal.sendKeys("ra NOT module");
    await terminal.waitForScreen(/❯ zebra NOT module +1 session\n[\s\S]*#2 assistant The zebra column/);
    expect(findCell(terminal, "zebra column").isBgDefault()).toBe(false);
    terminal.sendKeys(toControlKey("u"), "nothinglikethis");
    await terminal.waitForScreen("No sessions match.");
  });

  test("finds words that occur only in tool output, and a pasted stack trace", async () => {
    const terminal = startHark(home, ["-i", "quokka"]);
    expect(getSelectedRow(await terminal.waitForScreen("linker warning quokka"))).toContain("speed up the build");
    terminal.sendKeys(toControlKey("u"), toPaste(STACK_TRACE.replace("41:7", "52:9").replace("\n", "\r")));
    await waitForSelection(terminal, "debug the cart page");
    expect(terminal.lines[0]).toContain("of undefined at renderCart");
  });

  test("Tab selects this project, and Shift+Tab the next harness", async () => {
    const terminal = startHark(home, ["-i"], { cwd: project });
    await terminal.waitForScreen("7 sessions");
    for (const [key, pattern] of [
      [KEY.tab, /1 session\n─ this project · all harnesses/],
      [KEY.tab, /7 sessions\n─ all projects · all harnesses/],
      [KEY.shiftTab, /6 sessions\n─ all projects · claude/],
      [KEY.shiftTab, /1 session\n─ all projects · codex/],
      [KEY.shiftTab, /7 sessions\n─ all projects · all harnesses/],
    ] as const) {
      terminal.sendKeys(key);
      await terminal.waitForScreen(pattern);
    }
  });

  test("takes the command line's filters, and rejects an invalid one before it opens", async () => {
    await startHark(home, ["-i", "zebra", "--codex"]).waitForScreen(/1 session\n─ all projects · codex/);
    const terminal = startHark(home, ["-i", "--since", "nonsense"]);
    expect(await terminal.child.exited).toBe(2);
    expect(terminal.rawOutput).not.toContain("\x1b[?1049h");
  });

  test("fits wide characters at 60 x 15, and at 250 x 70 after a resize", async () => {
    const terminal = startHark(home, ["-i", "迁移"], { columns: 60, rows: 15 });
    expect(getSelectedRow(await terminal.waitForScreen("迁移已经修复"))).toMatch(/数据库迁移失败.*宽…$/);
    expect(terminal.lines[14]).toMatch(/^Enter resume.*F1 keys$/);
    terminal.sendKeys(toControlKey("u"));
    await terminal.waitForScreen("7 sessions");
    terminal.resize(250, 70);
    await terminal.waitForScreen(/│ repair the invoice export[\s\S]*F1 keys$/);
    // The emulator has Unicode 6 widths, in which an emoji takes one cell.
    const dividerColumns = terminal.lines.slice(2, -1).map((line) => Bun.stringWidth(line.split("│")[0]));
    expect(new Set(dividerColumns).size).toBe(1);
  });

  test("never passes a transcript's escape sequences to the terminal", async () => {
    const terminal = startHark(home, ["-i", "hostile"], { env: { NO_COLOR: "1" } });
    await terminal.waitForScreen("reply");
    terminal.sendKeys(KEY.right);
    await terminal.waitForScreen(/assistant #2[\s\S]*reply/);
    for (const sequence of ["\x1b]0;", "\x1b]52", "\x1b[31m"]) expect(terminal.rawOutput).not.toContain(sequence);
  });

  test("uses only the terminal's own palette, and with NO_COLOR no color", async () => {
    const coloredTerminal = startHark(home, ["-i", "zebra"]);
    const plainTerminal = startHark(home, ["-i", "zebra"], { env: { NO_COLOR: "1" } });
    await Promise.all([coloredTerminal, plainTerminal].map((terminal) => terminal.waitForScreen(/#\d \w+ .*zebra/)));
    expect(coloredTerminal.rawOutput).not.toMatch(/\[[34]8;/);
    expect(plainTerminal.rawOutput).not.toMatch(/\[[349]\dm/);
    expect(findCell(plainTerminal, "▸").isInverse()).toBeTruthy();
    expect(findCell(plainTerminal, "zebra").isUnderline()).toBeTruthy();
  });

  test("a paste over the query's size limit gets a message", async () => {
    const terminal = startHark(home, ["-i"]);
    await terminal.waitForScreen("7 sessions");
    terminal.sendKeys(toPaste("迁移 word ".repeat(7000)));
    await terminal.waitForScreen("longer than the limit");
    terminal.sendKeys(toControlKey("u"));
    await terminal.waitForScreen("7 sessions");
  });

  test("F1 lists the keys", async () => {
    const terminal = startHark(home, ["-i"]);
    await terminal.waitForScreen("7 sessions");
    terminal.sendKeys(KEY.f1);
    await terminal.waitForScreen(/Ctrl\+X +forget/);
    terminal.sendKeys(KEY.escape);
    await terminal.waitForScreen((screen) => !screen.includes("Ctrl+X") && screen.includes("7 sessions"));
  });

  test("echoes keys while the search process is stopped, and continues after it exits", async () => {
    const terminal = startHark(home, ["-i"]);
    await terminal.waitForScreen("zebra column");
    const serviceIds = listProcessIds(home)
      .map(Number)
      .filter((pid) => pid !== terminal.child.pid);
    for (const pid of serviceIds) process.kill(pid, "SIGSTOP");
    terminal.sendKeys("zebra");
    await terminal.waitForScreen(/❯ zebra +7 sessions/);
    for (const pid of serviceIds) process.kill(pid, "SIGKILL");
    await terminal.waitForScreen("the search process exited");
    terminal.sendKeys(KEY.backspace);
    await terminal.waitForScreen(/❯ zebr +2 sessions/);
  });
});

test("opens on the index without a refresh, and adds new sessions without moving the selection", async () => {
  const home = createHome();
  writeClaudeSession(home, { steps: buildExchange("second oldest task") });
  writeClaudeSession(home, { steps: buildExchange("very oldest task"), time: Date.now() - 5 * HOUR_MS });
  await runHark(home, ["--maintain"]);
  writeClaudeSession(home, { steps: buildExchange("newest task"), time: Date.now() - 1000 });
  const terminal = await withLock(resolveEnvironment({ HOME: home }).lockPaths.index, {}, async () => {
    const blockedTerminal = startHark(home, ["-i"]);
    await blockedTerminal.waitForScreen("2 sessions");
    blockedTerminal.sendKeys(KEY.down);
    await waitForSelection(blockedTerminal, "very oldest task");
    return blockedTerminal;
  });
  expect(getSelectedRow(await terminal.waitForScreen("newest task"))).toContain("very oldest task");
});

test("a first index fills the list, and moving down loads every row", async () => {
  const home = createHome();
  for (let index = 1; index <= 200; index++) {
    writeClaudeSession(home, { steps: buildExchange(`task number ${index}.`), time: Date.now() - index * HOUR_MS });
  }
  const terminal = startHark(home, ["-i"]);
  await terminal.waitForScreen(/ {2}200 sessions/);
  for (let rowNumber = 21; rowNumber <= 181; rowNumber += 20) {
    terminal.sendKeys(KEY.down.repeat(20));
    await terminal.waitForScreen(`#1 user task number ${rowNumber}.`);
  }
});

test("an empty history says where hark looked", async () => {
  const screen = await startHark(createHome(), []).waitForScreen("No transcripts were found");
  expect(screen).toContain("~/.claude/projects");
});

test("an invalid config.toml is shown instead of any session", async () => {
  const home = createHome();
  writeClaudeSession(home, { steps: buildExchange("private task") });
  await runHark(home, ["--maintain"]);
  writeTestFile(home, ".hark/config.toml", "exlude = []\n");
  const terminal = startHark(home, ["-i"]);
  await terminal.waitForScreen("exlude");
  expect(terminal.rawOutput).not.toContain("private task");
});

test("results by meaning are added below the selection", async () => {
  const home = createHome();
  writeClaudeSession(home, { steps: buildExchange("it will not start", "The vehicle needs a battery.") });
  writeClaudeSession(home, { steps: buildExchange("deploy at midnight") });
  await setUpAndEmbed(home);
  const terminal = startHark(home, ["-i", "automobile trouble after midnight"]);
  expect(getSelectedRow(await terminal.waitForScreen(/will not start +meaning/))).toContain("deploy at midnight");
  terminal.sendKeys(KEY.down);
  await terminal.waitForScreen("#2 assistant The vehicle needs a battery.");
});

test("the demo opens, and resumes nothing", async () => {
  const terminal = startHark(createHome(), ["--demo", "-i", "migration"]);
  await terminal.waitForScreen(/\d hits/);
  terminal.sendKeys(KEY.enter);
  await terminal.waitForScreen("not in the demo");
});
