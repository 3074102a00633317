/** opencode and pi have no command hooks, so hark writes each a script that runs `hark --hook`. */
import { HOOK_FLAG } from "../../core/hook-protocol.ts";
import { type HookLauncher, TIMEOUT_SECONDS } from "./handlers.ts";

export type ScriptHookHarness = "opencode" | "pi";

/** The first line of a script, which identifies it as hark's. */
export const SCRIPT_HEADER =
  "// Written by `hark --hooks on`, and removed by `hark --hooks off`. Edits are overwritten.";

function renderPrelude(harness: ScriptHookHarness, { harkArgv, variables }: HookLauncher): string {
  return `${SCRIPT_HEADER}
import { execFile } from "node:child_process";

const [PROGRAM, ...ARGS] = ${JSON.stringify(harkArgv)};
const OPTIONS = { timeout: ${1000 * TIMEOUT_SECONDS["session-start"]}, killSignal: "SIGKILL", windowsHide: true, env: { ...process.env, ...${JSON.stringify(variables)} } };

/** Resolves to the text to add, or to undefined after any error. */
function runHook(event, input) {
  return new Promise((resolve) => {
    const child = execFile(PROGRAM, [...ARGS, "${HOOK_FLAG}", "${harness}:" + event], OPTIONS, (_, stdout) => resolve(stdout));
    child.stdin.on("error", () => {}).end(JSON.stringify(input));
  })
    .then((stdout) => JSON.parse(stdout).additionalContext)
    .catch(() => undefined);
}
`;
}

/** Version 1 calls `server`, and `setup` without its hook registries. Version 2 calls only `setup`. */
const OPENCODE_SCRIPT = `
/** The system prompt is rebuilt for every request, so each session's text is computed once, and after a compaction. */
const textsBySession = new Map();
const compactedSessions = new Set();

function getSessionText(session_id, cwd) {
  if (!textsBySession.has(session_id)) {
    const source = compactedSessions.has(session_id) ? "compact" : "startup";
    textsBySession.set(session_id, runHook("session-start", { session_id, cwd, source }));
  }
  return textsBySession.get(session_id);
}

function markCompacted(sessionId) {
  compactedSessions.add(sessionId);
  textsBySession.delete(sessionId);
}

export default {
  id: "hark",
  server: async ({ directory: cwd }) => ({
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const text = sessionID && (await getSessionText(sessionID, cwd));
      if (text) system.push(text);
    },
    async "tool.execute.after"({ sessionID, args }, result) {
      if (!result?.metadata?.exit) return;
      const text = await runHook("tool-result", { session_id: sessionID, cwd, tool_input: args, error: result.output });
      if (text) result.output += "\\n\\n" + text;
    },
    async event({ event }) {
      if (event.type === "session.compacted") markCompacted(event.properties.sessionID);
    },
    dispose: () => runHook("session-end", {}),
  }),
  async setup(context) {
    if (!context.session || !context.tool) return;
    const cwd = context.location.directory;
    await context.session.hook("context", async ({ sessionID, system }) => {
      const text = await getSessionText(sessionID, cwd);
      if (text) system.push({ type: "text", text });
    });
    await context.session.hook("compaction", ({ sessionID }) => markCompacted(sessionID));
    await context.tool.hook("execute.after", async (event) => {
      const { sessionID, input, result } = event;
      if (!result?.output?.exit) return;
      const error = result.output.output;
      const text = await runHook("tool-result", { session_id: sessionID, cwd, tool_input: input, error });
      if (!text) return;
      const content = typeof result.content === "string" ? [{ type: "text", text: result.content }] : result.content;
      event.result = { ...result, content: [...(content ?? []), { type: "text", text }] };
    });
    return () => runHook("session-end", {});
  },
};
`;

const PI_SCRIPT = `
export default function registerHooks(pi) {
  const describeSession = (context) => ({ session_id: context.sessionManager.getSessionId(), cwd: context.cwd });
  const buildMessage = (content) => ({ customType: "hark", content, display: false });
  let isStarting = true;
  let isCompacted = false;
  let compactionText;

  pi.on("session_start", ({ reason }) => {
    isStarting = reason !== "reload";
    isCompacted = false;
  });
  pi.on("before_agent_start", async (_, context) => {
    if (!isStarting) return;
    isStarting = false;
    const text = await runHook("session-start", describeSession(context));
    if (text) return { message: buildMessage(text) };
  });
  pi.on("session_compact", () => {
    isCompacted = true;
    compactionText = undefined;
  });
  // A compaction may occur in the middle of a run, so the text follows the summary in every later request.
  pi.on("context", async ({ messages }, context) => {
    if (!isCompacted) return;
    compactionText ??= runHook("session-start", { ...describeSession(context), source: "compact" });
    const text = await compactionText;
    const summaryIndex = messages.findIndex(({ role }) => role === "compactionSummary");
    if (!text || summaryIndex < 0) return;
    return { messages: messages.toSpliced(summaryIndex + 1, 0, { ...buildMessage(text), role: "custom", timestamp: 0 }) };
  });
  pi.on("tool_result", async ({ isError, input, content }, context) => {
    if (!isError || !input?.command) return;
    const error = content.map((part) => part.text ?? "").join("\\n");
    const text = await runHook("tool-result", { ...describeSession(context), tool_input: input, error });
    if (text) return { content: [...content, { type: "text", text }] };
  });
  pi.on("session_shutdown", () => runHook("session-end", {}));
}
`;

export function renderHookScript(harness: ScriptHookHarness, launcher: HookLauncher): string {
  return renderPrelude(harness, launcher) + (harness === "pi" ? PI_SCRIPT : OPENCODE_SCRIPT);
}
