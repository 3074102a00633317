/** Writes a session as Codex does. */

import { getRecordTime, type Session, type Transcript } from "./session.ts";
import type { TextGenerator } from "./text-generator.ts";

function buildPatch(path: string, before: string, after: string): string {
  const lines = `${before.replace(/^/gm, "-")}\n${after.replace(/^/gm, "+")}`;
  return `*** Begin Patch\n*** Update File: ${path}\n@@\n${lines}\n*** End Patch`;
}

export function buildCodexTranscript(session: Session, { random, instructions }: TextGenerator): Transcript {
  const { id, cwd } = session;
  const records: object[] = [];
  const addRecord = (type: string, payload: object): void =>
    void records.push({ timestamp: getRecordTime(session, records.length), type, payload });
  const addMessage = (role: string, block: object): void =>
    addRecord("response_item", { type: "message", role, content: [block] });
  const addToolCall = (request: object, type: string, output: string): void => {
    const call_id = `call_${random.nextHex(24)}`;
    const usage = {
      input_tokens: random.nextInt(150_000),
      cached_input_tokens: random.nextInt(150_000),
      output_tokens: random.nextInt(900),
      reasoning_output_tokens: random.nextInt(500),
      total_tokens: random.nextInt(150_000),
    };
    addRecord("response_item", { ...request, call_id });
    addRecord("response_item", { type, call_id, output });
    addRecord("event_msg", {
      type: "token_count",
      info: { total_token_usage: usage, last_token_usage: usage, model_context_window: 258_400 },
      rate_limits: null,
    });
  };
  const addShellCall = (cmd: string, output: string): void =>
    addToolCall(
      { type: "function_call", name: "exec_command", arguments: JSON.stringify({ cmd, workdir: cwd }) },
      "function_call_output",
      `Process exited with code 0\nOutput:\n${output}`,
    );

  const start = getRecordTime(session, 0);
  addRecord("session_meta", {
    id,
    timestamp: start,
    cwd,
    originator: "codex_cli_rs",
    cli_version: "0.120.0",
    source: "cli",
    model_provider: "openai",
    base_instructions: { text: instructions },
    git: { branch: "main" },
  });
  addMessage("user", {
    type: "input_text",
    text: `<environment_context>\n  <cwd>${cwd}</cwd>\n  <shell>bash</shell>\n</environment_context>`,
  });
  for (const step of session.steps) {
    switch (step.kind) {
      case "user":
        addRecord("turn_context", {
          cwd,
          approval_policy: "on-request",
          sandbox_policy: { type: "workspace-write" },
          model: "gpt-5-codex",
          summary: "auto",
        });
        addMessage("user", { type: "input_text", text: step.text });
        addRecord("event_msg", { type: "user_message", message: step.text, images: [] });
        break;
      case "assistant":
        addRecord("event_msg", { type: "agent_message", message: step.text });
        addMessage("assistant", { type: "output_text", text: step.text });
        break;
      case "thinking":
        addRecord("response_item", {
          type: "reasoning",
          summary: [{ type: "summary_text", text: step.text }],
          content: null,
          encrypted_content: random.nextBase64(1000 + 2 * step.text.length),
        });
        break;
      case "image":
        addMessage("user", { type: "input_image", image_url: `data:image/png;base64,${step.data}` });
        break;
      case "shell":
        addShellCall(step.command, step.output);
        break;
      case "read":
        addShellCall(`cat ${step.path}`, step.output);
        break;
      case "edit":
        addToolCall(
          {
            type: "custom_tool_call",
            status: "completed",
            name: "apply_patch",
            input: buildPatch(step.path, step.before, step.after),
          },
          "custom_tool_call_output",
          `Success. Updated the following files:\nM ${step.path}`,
        );
    }
  }
  const day = start.slice(0, 10).replaceAll("-", "/");
  return { path: `.codex/sessions/${day}/rollout-${start.slice(0, 19).replaceAll(":", "-")}-${id}.jsonl`, records };
}
