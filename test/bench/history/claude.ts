/** Writes a session as Claude Code does. */
import { join } from "node:path";
import type { Random } from "./random.ts";
import { getRecordTime, type Session, type Transcript } from "./session.ts";
import type { TextGenerator } from "./text-generator.ts";

function buildReply(random: Random, block: object): object {
  return {
    model: "claude-sonnet-4-5",
    id: `msg_${random.nextHex(24)}`,
    type: "message",
    role: "assistant",
    content: [block],
    stop_reason: null,
    stop_sequence: null,
    usage: {
      input_tokens: random.nextInt(50),
      cache_creation_input_tokens: random.nextInt(9000),
      cache_read_input_tokens: random.nextInt(150_000),
      cache_creation: { ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: random.nextInt(9000) },
      output_tokens: random.nextInt(900),
      service_tier: "standard",
    },
  };
}

export function buildClaudeTranscript(session: Session, { random }: TextGenerator): Transcript {
  const records: object[] = [];
  let parentUuid: string | null = null;
  const addRecord = (type: string, message: object, extra: object = {}): void => {
    const uuid = random.nextUuid();
    records.push({
      parentUuid,
      isSidechain: false,
      type,
      message,
      uuid,
      timestamp: getRecordTime(session, records.length),
      ...extra,
      userType: "external",
      entrypoint: "cli",
      cwd: session.cwd,
      sessionId: session.id,
      version: "2.1.90",
      gitBranch: "main",
    });
    parentUuid = uuid;
  };
  const addUserRecord = (content: unknown, extra?: object): void => addRecord("user", { role: "user", content }, extra);
  const addAssistantRecord = (block: object): void =>
    addRecord("assistant", buildReply(random, block), { requestId: `req_${random.nextHex(24)}` });
  const addToolCall = (name: string, input: object, content: string, toolUseResult: object): void => {
    const id = `toolu_${random.nextHex(24)}`;
    addAssistantRecord({ type: "tool_use", id, name, input });
    addUserRecord([{ tool_use_id: id, type: "tool_result", content }], { toolUseResult });
  };

  for (const step of session.steps) {
    const filePath = "path" in step ? join(session.cwd, step.path) : "";
    switch (step.kind) {
      case "user":
        addUserRecord(step.text);
        break;
      case "assistant":
        addAssistantRecord({ type: "text", text: step.text });
        break;
      case "thinking":
        addAssistantRecord({
          type: "thinking",
          thinking: step.text,
          signature: random.nextBase64(400 + step.text.length),
        });
        break;
      case "image":
        addUserRecord([{ type: "image", source: { type: "base64", media_type: "image/png", data: step.data } }]);
        break;
      case "shell":
        addToolCall("Bash", { command: step.command }, step.output, {
          stdout: step.output,
          stderr: "",
          interrupted: false,
          isImage: false,
        });
        break;
      case "read":
        addToolCall("Read", { file_path: filePath }, step.output, {
          type: "text",
          file: { filePath, content: step.output },
        });
        break;
      case "edit":
        addToolCall(
          "Edit",
          { file_path: filePath, old_string: step.before, new_string: step.after },
          `The file ${filePath} has been updated successfully.`,
          { filePath, oldString: step.before, newString: step.after, originalFile: step.file },
        );
    }
  }
  return { path: `.claude/projects/${session.cwd.replace(/[^A-Za-z0-9]/g, "-")}/${session.id}.jsonl`, records };
}
