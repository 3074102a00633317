/** Which text becomes a turn, and which text is excluded from searches. */
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { buildClaudeRecords, type ClaudeStep, getClaudePath, writeClaudeSession } from "../support/claude.ts";
import { createToolUseBlock, toJsonl, writeTestFile } from "../support/fixture.ts";
import { countHits, createTempDirectoryFactory, listSessions, readTurns, runHark } from "../support/hark.ts";
import { buildCodexMessage, writeCodexSession } from "../support/rollouts.ts";

const createTempDirectory = createTempDirectoryFactory();

test("neither the caller's question nor an old hark result is a hit", async () => {
  const home = createTempDirectory();
  const expectedSession = writeClaudeSession(home, {
    steps: [{ user: "Status?" }, { assistant: "The zeppelin docked" }],
  });
  const { stdout } = await runHark(home, ["zeppelin"]);
  const commands = ["hark zeppelin", "cd /tmp && hark zeppelin --json | head", "~/bin/hark -n 5 zeppelin 2>&1"];
  writeClaudeSession(home, {
    steps: [...commands.map((cmd) => ({ cmd, output: stdout })), { cmd: "cat a.txt", output: stdout }],
  });
  const caller = writeClaudeSession(home, { steps: [{ user: "What of the zeppelin?" }] });
  const sessions = await listSessions(home, ["zeppelin", "--everything"], {
    env: { CLAUDE_CODE_SESSION_ID: caller.id },
  });
  expect(sessions.map(({ id }) => id)).toEqual([expectedSession.id]);
});

test("loading hark's skill with any tool is not a hit, but editing it is", async () => {
  const home = createTempDirectory();
  const skillPath = "/home/me/.claude/skills/hark-session-recall/SKILL.md";
  const { stdout } = await runHark(home, ["--skill"]);
  const skillCalls = [
    createToolUseBlock("t1", "Bash", { command: `sed -n 1,80p ${skillPath}` }),
    createToolUseBlock("t2", "Read", { file_path: skillPath }),
    createToolUseBlock("t3", "activate_skill", { name: "hark-session-recall" }),
  ];
  const records = skillCalls.flatMap((call) => [
    { type: "assistant", message: { content: [call] } },
    { type: "user", message: { content: [{ type: "tool_result", tool_use_id: call.id, content: stdout }] } },
  ]);
  writeTestFile(home, getClaudePath(crypto.randomUUID()), toJsonl(...records));
  const editingSession = writeClaudeSession(home, { steps: [{ edit: skillPath }] });
  expect(await listSessions(home, ["drizzle OR recall", "--everything"])).toMatchObject([{ id: editingSession.id }]);
});

test("output that Claude Code escaped as XML is unescaped", async () => {
  const home = createTempDirectory();
  const escapedText = "Vec&lt;u8&gt; &amp;&amp; &amp;lt;";
  const { ref } = writeClaudeSession(home, {
    steps: [
      { user: "<bash-input>echo '&lt;'</bash-input>" },
      { user: `<bash-stdout>${escapedText}</bash-stdout><bash-stderr></bash-stderr>` },
      { user: `<task-notification><result>${escapedText}</result></task-notification>` },
    ],
  });
  expect(await readTurns(home, ref)).toMatchObject([
    { text: "echo '&lt;'" },
    { text: "Vec<u8> && &lt;" },
    { text: "Vec<u8> && &lt;" },
  ]);
});

test("a command that only mentions hark is a hit", async () => {
  const home = createTempDirectory();
  writeClaudeSession(home, { steps: [{ cmd: "git commit -m 'Add hark zeppelin'" }, { cmd: "shark zeppelin" }] });
  expect(await countHits(home, ["zeppelin"])).toBe(2);
});

test("50 rollouts that start with one AGENTS.md block have 50 titles, and no hit on the block", async () => {
  const home = createTempDirectory();
  const block = "# AGENTS.md instructions for /work/app\n\n<INSTRUCTIONS>\nPrefer tabulators\n</INSTRUCTIONS>";
  for (let index = 0; index < 50; index++)
    writeCodexSession(home, buildCodexMessage("user", block), buildCodexMessage("user", `Task ${index}`));
  const sessions = await listSessions(home, ["-n", "100"]);
  expect(new Set(sessions.map(({ title }) => title)).size).toBe(50);
  expect(new Set(sessions.map(({ ref }) => ref)).size).toBe(50);
  expect(await countHits(home, ["tabulators", "--everything"])).toBe(0);
});

test("seven forks that share 695 of 697 messages show a shared turn once, and each diverging turn", async () => {
  const home = createTempDirectory();
  const time = Date.parse("2026-01-01");
  const steps = Array.from(
    { length: 695 },
    (_, index): ClaudeStep => (index % 2 ? { assistant: `reply${index}x` } : { user: `ask${index}x` }),
  );
  const sharedRecords = buildClaudeRecords({ time, steps });
  const ids = Array.from({ length: 7 }, (_, index) => {
    const id = crypto.randomUUID();
    const forkRecords = buildClaudeRecords({
      time: time + (index + 1) * 3_600_000,
      branch: `fork${index}`,
      steps: [{ user: `diverge ${index}` }, { assistant: "Done" }],
    });
    writeTestFile(
      home,
      getClaudePath(id),
      toJsonl(...[...sharedRecords, ...forkRecords].map((record) => ({ ...record, sessionId: id }))),
    );
    return id;
  });
  expect(await listSessions(home, ["reply301x"])).toMatchObject([{ id: ids[0], hit_count: 1 }]);
  expect(await listSessions(home, ["reply301x", "--branch", "fork4"])).toMatchObject([{ id: ids[4], hit_count: 1 }]);
  expect(await countHits(home, ["diverge"])).toBe(7);
});

test("without IDs, an identical leading run of two turns is a copy, and one equal turn is not", async () => {
  const home = createTempDirectory();
  for (const reply of ["Yes", "Yes", "No"])
    writeCodexSession(home, buildCodexMessage("user", "Is the gondola ready?"), buildCodexMessage("assistant", reply));
  expect(await countHits(home, ["gondola"])).toBe(2);
});

test("deleted working directories are shown exactly, and are not searched", async () => {
  const home = createTempDirectory();
  const directories = ["/p/a-b/c", "/p/a/b-c", "/p/my_app.v2"];
  for (const cwd of directories)
    writeClaudeSession(home, { cwd, branch: "offshoot", steps: [{ edit: `${cwd}/src/x.ts` }] });
  const sessions = await listSessions(home, ["x.ts"]);
  expect(sessions.map(({ project }) => project).sort()).toEqual(directories);
  expect(await readTurns(home, sessions[0].ref)).toEqual([{ turn: 1, role: "file", text: "src/x.ts" }]);
  expect(await countHits(home, ["my_app OR offshoot", "--everything"])).toBe(0);
});

test("base64 is not searched, but the words around it are", async () => {
  const home = createTempDirectory();
  const blob = `Zeppelin/${randomBytes(600).toString("base64")}`;
  writeClaudeSession(home, { steps: [{ user: `before ${blob} after` }] });
  expect(await countHits(home, ["zeppelin"])).toBe(0);
  expect(await countHits(home, ["before after"])).toBe(1);
});

test("long tool output is searched whole, and is truncated only for display", async () => {
  const home = createTempDirectory();
  const buildFiller = (kilobytes: number) => "filler.\n".repeat(128 * kilobytes);
  const longOutput = `${buildFiller(47)}inhead\n${buildFiller(50)}inmiddle\n${buildFiller(50)}intail\n${buildFiller(15)}end`;
  const steps = [
    { cmd: `cat ${"longOutput/".repeat(100)}`, output: longOutput },
    { cmd: "cat short", output: `${buildFiller(50)}inwhole\n${buildFiller(13)}` },
  ];
  const { ref } = writeClaudeSession(home, { steps });
  const hitCounts = ["inhead", "inmiddle", "intail", "inwhole"].map((word) => countHits(home, [word, "--tool"]));
  expect(await Promise.all(hitCounts)).toEqual([1, 1, 1, 1]);

  const [{ turns }] = await listSessions(home, ["--open", `${ref}:2-2`]);
  expect(turns[0].text).toBe(`${longOutput.slice(0, 3072)}\n…\n${longOutput.slice(-1024)}`);
  expect(turns[0].label).toStartWith("Bash");
  expect(turns[0].label.length).toBeLessThanOrEqual(200);
  expect((await readTurns(home, ref))[1].text).toBe(longOutput);
});
