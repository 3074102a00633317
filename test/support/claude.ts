/** Writes small Claude Code sessions, the format that most tests use. */
import { appendFileSync } from "node:fs";
import { createToolUseBlock, toJsonl, writeTestFile } from "./fixture.ts";

/** One variant for each role. A command or a file edit includes its output. */
export type ClaudeStep =
  | { user: string }
  | { assistant: string }
  | { thinking: string }
  | { summary: string }
  | { cmd: string; output?: string; isError?: boolean }
  | { edit: string; output?: string; oldText?: string; newText?: string };

export interface ClaudeSession {
  id?: string;
  cwd?: string;
  branch?: string;
  /** The timestamp of the first record. Each later record is one second later. */
  time?: number;
  steps: ClaudeStep[];
}

function buildMessages(step: ClaudeStep): [type: string, content: unknown, fields?: object][] {
  if ("user" in step) return [["user", step.user]];
  if ("assistant" in step) return [["assistant", [{ type: "text", text: step.assistant }]]];
  if ("thinking" in step) return [["assistant", [{ type: "thinking", thinking: step.thinking }]]];
  if ("summary" in step) return [["user", step.summary, { isCompactSummary: true }]];
  const id = `toolu_${crypto.randomUUID()}`;
  const call =
    "cmd" in step
      ? createToolUseBlock(id, "Bash", { command: step.cmd })
      : createToolUseBlock(id, "Edit", { file_path: step.edit, old_string: step.oldText, new_string: step.newText });
  return [
    ["assistant", [call]],
    [
      "user",
      [
        {
          type: "tool_result",
          tool_use_id: id,
          content: step.output ?? "",
          is_error: "cmd" in step ? step.isError : undefined,
        },
      ],
    ],
  ];
}

export function buildClaudeRecords({
  id,
  cwd = "/work/app",
  branch = "main",
  time = Date.now() - 3_600_000,
  steps,
}: ClaudeSession) {
  return steps.flatMap(buildMessages).map(([type, content, fields], index) => ({
    type,
    uuid: crypto.randomUUID(),
    sessionId: id,
    timestamp: new Date(time + index * 1000).toISOString(),
    cwd,
    gitBranch: branch,
    message: { role: type, content },
    ...fields,
  }));
}

export const getClaudePath = (id: string, cwd = "/work/app") =>
  `.claude/projects/${cwd.replace(/[^A-Za-z0-9]/g, "-")}/${id}.jsonl`;

export function writeClaudeSession(home: string, session: ClaudeSession) {
  const id = session.id ?? crypto.randomUUID();
  const path = writeTestFile(home, getClaudePath(id, session.cwd), toJsonl(...buildClaudeRecords({ ...session, id })));
  const append = (...steps: ClaudeStep[]) =>
    appendFileSync(path, toJsonl(...buildClaudeRecords({ ...session, id, time: Date.now(), steps })));
  return { id, ref: id.slice(0, 8), path, append };
}

export function writeClaudeSubagent(home: string, parent: string, session: ClaudeSession) {
  const id = `a${crypto.randomUUID().replaceAll("-", "").slice(0, 16)}`;
  const records = buildClaudeRecords({ ...session, id: parent });
  const path = getClaudePath(parent, session.cwd).replace(/\.jsonl$/, `/subagents/agent-${id}.jsonl`);
  writeTestFile(home, path, toJsonl(...records.map((record) => ({ ...record, isSidechain: true, agentId: id }))));
  return { id };
}
