/** Builds single Claude Code records, for tests of fields that `ClaudeStep` does not cover. */
import { createToolUseBlock } from "./fixture.ts";

function buildRecord(type: string, content: unknown, fields: object) {
  return {
    type,
    uuid: crypto.randomUUID(),
    timestamp: "2026-04-02T12:00:00.000Z",
    cwd: "/work/app",
    message: { content },
    ...fields,
  };
}

export const buildUserRecord = (text: string, fields = {}) => buildRecord("user", text, fields);
export const buildAssistantRecord = (text: string, fields = {}) =>
  buildRecord("assistant", [{ type: "text", text }], fields);

/** Returns the call's record and the result's record. */
export function buildToolCallRecords(tool: string, input: object, output: string, resultFields = {}) {
  const id = `toolu_${crypto.randomUUID()}`;
  return [
    buildRecord("assistant", [createToolUseBlock(id, tool, input)], {}),
    buildRecord("user", [{ type: "tool_result", tool_use_id: id, content: output }], resultFields),
  ];
}
