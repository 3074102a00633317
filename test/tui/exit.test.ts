/** Every way out of the picker restores the screen, the emulator's modes and the terminal driver's settings. */
import { beforeAll, expect, test } from "bun:test";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import { installFakeClis } from "../support/fake-cli.ts";
import { createTempDirectoryFactory, listProcessIds, runHark, waitForBackgroundExit } from "../support/hark.ts";
import { createTerminalFactory, waitForSelection } from "../support/picker.ts";
import { KEY, type TerminalSession, toControlKey } from "../support/terminal.ts";

const createHome = createTempDirectoryFactory();
const startHark = createTerminalFactory();
const home = createHome();
const project = join(home, "shop");
mkdirSync(project);
const session = writeClaudeSession(home, { cwd: project, steps: [{ user: "repair the invoice export" }] });
writeClaudeSession(home, { time: Date.now() - 1000, steps: [{ user: "an unrelated newer task" }] });
const { PATH, listCalls } = installFakeClis(home, {
  claude: 'echo "harness ready"; read line; echo "got $line"; exit 7',
});
beforeAll(() => runHark(home, ["--maintain"]));

const SCRIPT = `echo earlier output
settings=$(/bin/stty -g)
/bin/sh -c 'echo $$ > pid; exec "$0" "$@"' "$@"
code=$?
[ "$settings" = "$(/bin/stty -g)" ] && echo "exit $code, same settings"
read`;

async function openPicker(args = ["-i"]) {
  const terminal = startHark(home, args, { script: SCRIPT, env: { PATH } });
  await terminal.waitForScreen("repair the invoice export");
  return terminal;
}

const readPickerPid = () => Number(readFileSync(join(home, "pid"), "utf8"));

function expectModesRestored({ emulator, rawOutput, lines }: TerminalSession) {
  expect(emulator.buffer.active.type).toBe("normal");
  expect(emulator.modes).toMatchObject({
    bracketedPasteMode: false,
    mouseTrackingMode: "none",
    sendFocusMode: false,
    wraparoundMode: true,
  });
  expect(rawOutput.lastIndexOf("\x1b[?25h")).toBeGreaterThan(rawOutput.lastIndexOf("\x1b[?25l"));
  expect(lines[0]).toBe("earlier output");
}

test.each([
  ["Esc", KEY.escape],
  ["Ctrl+C", toControlKey("c")],
])("%s leaves the terminal as it was", async (_, key) => {
  const terminal = await openPicker();
  terminal.sendKeys(key);
  expect((await terminal.waitForScreen("same settings")).trim()).toBe("earlier output\nexit 0, same settings");
  expectModesRestored(terminal);
});

test.each([
  ["SIGHUP", 129],
  ["SIGINT", 130],
  ["SIGQUIT", 131],
  ["SIGTERM", 143],
])("%s restores the terminal", async (signal, code) => {
  const terminal = await openPicker();
  process.kill(readPickerPid(), signal);
  await terminal.waitForScreen(`exit ${code}, same settings`);
  expectModesRestored(terminal);
});

test("an uncaught error restores the terminal, and is then printed", async () => {
  const fixturePath = join(import.meta.dir, "crashing-view.ts");
  const script = `set -- '${process.execPath}' '${fixturePath}'; ${SCRIPT}`;
  const terminal = startHark(home, [], { script });
  await terminal.waitForScreen("press a key");
  terminal.sendKeys("x");
  await terminal.waitForScreen(/^caught: render failed\nexit 0, same settings/m);
  expectModesRestored(terminal);
});

test("closing the terminal ends every process", async () => {
  const terminal = startHark(home, ["-i"]);
  await terminal.waitForScreen("repair the invoice export");
  terminal.pty.close();
  expect(await terminal.child.exited).not.toBe(0);
  await waitForBackgroundExit(home);
});

test("no process outlives a picker that is killed as it starts", async () => {
  const terminal = startHark(home, ["-i"]);
  await terminal.waitForScreen("❯");
  await terminal.close();
  await waitForBackgroundExit(home);
  expect(listProcessIds(home)).toEqual([]);
});

test("Ctrl+Z restores the terminal, and fg brings the picker back", async () => {
  const terminal = startHark(home, ["-i"], { script: 'set -m; echo earlier output; "$@"; echo suspended; read; fg' });
  await terminal.waitForScreen("2 sessions");
  terminal.sendKeys(toControlKey("z"));
  await terminal.waitForScreen("suspended");
  expectModesRestored(terminal);
  terminal.sendKeys(KEY.enter);
  await terminal.waitForScreen("2 sessions");
  terminal.sendKeys("invoice");
  await terminal.waitForScreen(/❯ invoice +1 session/);
});

test("Enter, typed ahead of the results, gives the terminal to the harness of the best match", async () => {
  const terminal = await openPicker();
  terminal.sendKeys("invoice", KEY.enter);
  await terminal.waitForScreen("harness ready");
  expectModesRestored(terminal);
  terminal.sendKeys("typed text", KEY.enter);
  await terminal.waitForScreen("got typed text\nexit 7, same settings");
  expect(listCalls().at(-1)).toMatchObject({ argv: ["claude", "--resume", session.id], cwd: project });
});

test.each([[["invoice"]], [["invoice", "export"]], [["invoice", "--claude"]]])(
  "--resume %p opens the picker on those words",
  async (words) => {
    const terminal = await openPicker(["--resume", ...words]);
    expect(terminal.lines[0]).toMatch(/^❯ invoice.* 1 session$/);
    terminal.sendKeys(KEY.enter);
    await terminal.waitForScreen("harness ready");
    terminal.sendKeys(KEY.enter);
    await terminal.waitForScreen("exit 7");
  },
);

test("Enter restores a deleted transcript first", async () => {
  const otherHome = createHome();
  const { path } = writeClaudeSession(otherHome, { steps: [{ user: "carry on" }] });
  const env = {
    HARK_ARCHIVE: "claude",
    PATH: installFakeClis(otherHome, { claude: `grep -c 'carry on' '${path}'` }).PATH,
  };
  await runHark(otherHome, ["--maintain"], { env });
  rmSync(path);
  const terminal = startHark(otherHome, ["-i"], { env });
  await waitForSelection(terminal, "(deleted) carry on");
  terminal.sendKeys(KEY.enter);
  await terminal.waitForScreen(/restored[\s\S]*^1$/m);
});
