import { expect, test } from "bun:test";
import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { buildClaudeRecords, type ClaudeStep, writeClaudeSession } from "../support/claude.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory, listSessions, runHark, runHarkJson } from "../support/hark.ts";
import { connectMcpClient } from "../support/mcp.ts";
import { buildCodexItem, buildCodexMessage, writeCodexSession } from "../support/rollouts.ts";

const createHome = createTempDirectoryFactory();
const DAY_MS = 86_400_000;
const PATH = "src/retry.ts";
const DELAY_FUNCTION = [
  "export function computeDelay(attempt: number): number {",
  "  const exponentialDelay = BASE_DELAY_MS * 2 ** attempt;",
  "  return Math.min(exponentialDelay, MAX_DELAY_MS);",
  "}",
].join("\n");
const STATUS_FUNCTION = [
  "export function isRetryable(status: number): boolean {",
  "  return status === TOO_MANY_REQUESTS || status >= SERVER_ERROR;",
  "}",
].join("\n");

const buildEdit = (oldText: string, newText: string, path = PATH): ClaudeStep => ({
  edit: `/work/app/${path}`,
  oldText,
  newText,
  output: "updated",
});

function createFixture(fileText: string) {
  const home = createHome();
  const cwd = join(home, "clone");
  writeTestFile(cwd, PATH, fileText);
  const addSession = (daysAgo: number, ...steps: ClaudeStep[]) =>
    writeClaudeSession(home, { time: Date.now() - daysAgo * DAY_MS, steps });
  const getBlame = (suffix = "") => runHarkJson(home, ["--blame", PATH + suffix], { cwd });
  const listAuthors = async (suffix = "") => (await getBlame(suffix)).sessions.map(({ id }) => id);
  return { home, cwd, addSession, getBlame, listAuthors };
}

test("a line gives its edit, the prompt that states the task, and the reason, also without the transcript", async () => {
  const { home, cwd, addSession, getBlame } = createFixture(DELAY_FUNCTION);
  const author = addSession(
    3,
    { user: "cap the retry delay" },
    { assistant: "Shall I use a maximum?" },
    { user: "yes" },
    { assistant: "An uncapped delay reaches hours." },
    buildEdit(DELAY_FUNCTION.replace(/Math.*;/, "exponentialDelay;"), DELAY_FUNCTION),
  );
  addSession(1, { user: "explain it" }, { cmd: `cat ${PATH}`, output: DELAY_FUNCTION });
  await getBlame();
  rmSync(author.path);

  const { sessions, total } = await getBlame(":3");
  expect(total).toEqual({ sessions: 1, hits: 3 });
  expect(sessions[0]).toMatchObject({ id: author.id, on_disk: false, line_count: 1 });
  expect(sessions[0].hits).toMatchObject([
    { kind: "edit", role: "tool", turn: 6, snippet: "return Math.min(exponentialDelay, MAX_DELAY_MS);" },
    { kind: "prompt", snippet: "cap the retry delay" },
    { kind: "reason", snippet: "An uncapped delay reaches hours." },
  ]);
  const { stdout } = await runHark(home, ["--blame", `${PATH}#L3`], { cwd });
  expect(stdout).toContain("-   return exponentialDelay;\n      +   return Math.min(");
  // The other lines are only the edit's context.
  expect((await getBlame(":1-2")).sessions).toEqual([]);
  expect((await runHark(home, ["--blame", `${PATH}:1`, "--exit-code"], { cwd })).code).toBe(1);
});

test("a file is divided into runs, and a brace goes with its neighbors", async () => {
  const { home, cwd, addSession, getBlame } = createFixture(
    `// typed by hand\n${DELAY_FUNCTION}\n\n${STATUS_FUNCTION}\n`,
  );
  const first = addSession(3, { user: "add a delay" }, buildEdit("", DELAY_FUNCTION));
  const second = addSession(
    2,
    { user: "classify statuses" },
    buildEdit(DELAY_FUNCTION, `${DELAY_FUNCTION}\n\n${STATUS_FUNCTION}`),
  );
  expect((await getBlame()).runs).toEqual([
    { start: 1, end: 1, ref: null, turn: null },
    { start: 2, end: 6, ref: first.ref, turn: 3 },
    { start: 7, end: 9, ref: second.ref, turn: 3 },
  ]);
  expect((await runHark(home, ["--blame", PATH], { cwd })).stdout).toMatch(
    new RegExp(`^7-9  ${second.ref}:3 .* classify statuses$`, "m"),
  );
});

test("a whole-file rewrite and a move keep the author", async () => {
  const { addSession, listAuthors } = createFixture(`${STATUS_FUNCTION}\n${DELAY_FUNCTION}`);
  const delayAuthor = addSession(5, { user: "add a delay" }, buildEdit("", DELAY_FUNCTION));
  const statusAuthor = addSession(4, { user: "add statuses" }, buildEdit("", STATUS_FUNCTION, "src/http.ts"));
  addSession(3, { user: "rewrite the file" }, buildEdit("", DELAY_FUNCTION));
  addSession(
    2,
    { user: "move the function" },
    buildEdit(STATUS_FUNCTION, "", "src/http.ts"),
    buildEdit(DELAY_FUNCTION, `${STATUS_FUNCTION}\n${DELAY_FUNCTION}`),
  );
  expect(await listAuthors(":2")).toEqual([statusAuthor.id]);
  expect(await listAuthors(":5")).toEqual([delayAuthor.id]);
});

test("moving a line that no session wrote attributes nothing", async () => {
  const { addSession, listAuthors } = createFixture(STATUS_FUNCTION);
  addSession(2, { user: "move it" }, buildEdit("", STATUS_FUNCTION), buildEdit(STATUS_FUNCTION, "", "src/http.ts"));
  expect(await listAuthors()).toEqual([]);
});

test("a whole-file write is the author of only the lines that the session had not read", async () => {
  const fileText = `${STATUS_FUNCTION}\n${DELAY_FUNCTION}`;
  const { addSession, listAuthors } = createFixture(fileText);
  const { id } = addSession(
    1,
    { user: "add a delay" },
    { cmd: `cat ${PATH}`, output: STATUS_FUNCTION },
    buildEdit("", fileText),
  );
  expect(await listAuthors(":2")).toEqual([]);
  expect(await listAuthors(":5")).toEqual([id]);
});

test("a line of another file or a common line of another project is not attributed", async () => {
  const { addSession, listAuthors } = createFixture(`import os\n${STATUS_FUNCTION}`);
  addSession(2, { user: "add a delay" }, buildEdit("", `import os\n${DELAY_FUNCTION}`));
  addSession(1, { user: "add statuses" }, buildEdit("", STATUS_FUNCTION, "src/other.ts"));
  expect(await listAuthors()).toEqual([]);
});

test.each([
  [
    "tabs, CRLF and a byte order mark",
    `\ufeff${DELAY_FUNCTION.replaceAll("  ", "\t").replaceAll("\n", "\r\n")}`,
    ":1-4",
    4,
  ],
  [
    "a wrapped call",
    DELAY_FUNCTION.replace(/min\(.*\)/, "min(\n    exponentialDelay,\n    MAX_DELAY_MS,\n  )"),
    ":4",
    1,
  ],
  ["joined lines", DELAY_FUNCTION.replace("{\n ", "{"), ":1", 1],
])("a formatter does not hide the author: %s", async (_, fileText, suffix, lineCount) => {
  const { addSession, getBlame } = createFixture(fileText);
  const { id } = addSession(1, { user: "add a delay" }, buildEdit("", DELAY_FUNCTION));
  expect((await getBlame(suffix)).sessions).toMatchObject([{ id, line_count: lineCount }]);
});

test.each<[string, ClaudeStep]>([
  ["a here-document", { cmd: `cat > ${PATH} <<'EOF'\n${DELAY_FUNCTION}\nEOF` }],
  ["part of a line", buildEdit("attempt * 1000", "BASE_DELAY_MS * 2 ** attempt")],
  ["sed -i", { cmd: `sed -i '2c const exponentialDelay = BASE_DELAY_MS * 2 ** attempt;' ${PATH}` }],
])("%s is an edit", async (_, step) => {
  const { addSession, listAuthors } = createFixture(DELAY_FUNCTION);
  const { id } = addSession(1, { user: "add a delay" }, step);
  expect(await listAuthors(":2")).toEqual([id]);
});

test("a Codex patch is an edit", async () => {
  const { home, listAuthors } = createFixture(DELAY_FUNCTION);
  const input = `*** Begin Patch\n*** Add File: ${PATH}\n${DELAY_FUNCTION.replace(/^/gm, "+")}\n*** End Patch`;
  const call = buildCodexItem({ type: "custom_tool_call", name: "apply_patch", call_id: "call_1", input });
  const { id } = writeCodexSession(home, buildCodexMessage("user", "add a delay"), call);
  expect(await listAuthors(":2")).toEqual([id]);
});

test("an edit whose result Claude Code wrote before its call is kept", async () => {
  const { addSession, listAuthors } = createFixture(DELAY_FUNCTION);
  const { id, path } = addSession(1, { user: "add a delay" });
  appendFileSync(path, toJsonl(...buildClaudeRecords({ id, steps: [buildEdit("", DELAY_FUNCTION)] }).reverse()));
  expect(await listAuthors(":2")).toEqual([id]);
});

test("secrets in the edit are masked, and MCP gives the same answer", async () => {
  const token = `ghp_${"a1B2".repeat(9)}`;
  const line = `const githubToken = "${token}";`;
  const { home, cwd, addSession } = createFixture(line);
  const { ref } = addSession(1, { user: "set the token" }, buildEdit("", line));
  const { stdout } = await runHark(home, ["--blame", `${PATH}:1`], { cwd });
  await using server = await connectMcpClient(home, { cwd });
  for (const text of [stdout, await server.getText("blame", { file: `${PATH}:1` })]) {
    expect(text).toContain(`ref ${ref}`);
    expect(text).not.toContain(token);
  }
  expect(await server.callTool("blame", {})).toMatchObject({ isError: true });
});

test.each([
  ["missing.ts:1", "no such file"],
  [`${PATH}:5`, "has 4 lines; line 5 is past the end"],
  [`${PATH}:0`, "line numbers start at 1"],
  [`${PATH}:x`, "invalid line range"],
  ["image.png", "binary"],
  ["assets", "is a directory"],
])("--blame %s names the cause", async (target, message) => {
  const { home, cwd } = createFixture(`${DELAY_FUNCTION}\n`);
  writeTestFile(cwd, "image.png", "PNG\0\0");
  mkdirSync(join(cwd, "assets"));
  expect(await runHark(home, ["--blame", target], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test("--file says what each session did, counts a here-document, and accepts a line", async () => {
  const { home, addSession } = createFixture("");
  const editor = addSession(2, { user: "add a delay" }, buildEdit("", DELAY_FUNCTION));
  const shellWriter = addSession(
    1,
    { user: "write it again" },
    { assistant: "Writing." },
    { cmd: `cat > ${PATH} <<EOF\nx\nEOF` },
  );
  expect(await listSessions(home, ["--file", "retry.ts:42"])).toMatchObject([
    { id: shellWriter.id, file: { operation: "changed", turn: 4 } },
    { id: editor.id, file: { operation: "changed", turn: 2 } },
  ]);
  const { stdout } = await runHark(home, ["--file", "retry.ts:42"]);
  expect(stdout).toContain("changed at #2");
  expect(stdout).toContain("hark --blame retry.ts:42");
});
