/** Writes small Codex and Gemini sessions, for tests that need more than one harness. */
import { toJsonl, writeTestFile } from "./fixture.ts";

const TIMESTAMP = "2026-04-02T12:00:00.000Z";

export const getCodexPath = (id: string, directory = "sessions/2026/04/02") =>
  `.codex/${directory}/rollout-2026-04-02T12-00-00-${id}.jsonl`;

export const buildCodexItem = (payload: object) => ({ timestamp: TIMESTAMP, type: "response_item", payload });
export const buildCodexMessage = (role: string, text: string) =>
  buildCodexItem({ type: "message", role, content: [{ type: "input_text", text }] });

export const buildCodexRollout = (id: string, ...records: object[]) =>
  toJsonl(
    { timestamp: TIMESTAMP, type: "session_meta", payload: { id, timestamp: TIMESTAMP, cwd: "/work/app" } },
    ...records,
  );

export function writeCodexSession(home: string, ...records: object[]) {
  const id = Bun.randomUUIDv7();
  return { id, path: writeTestFile(home, getCodexPath(id), buildCodexRollout(id, ...records)) };
}

export const getGeminiPath = (id: string, minute = "00") =>
  `.gemini/tmp/app/chats/session-2026-04-02T12-${minute}-${id.slice(0, 8)}.jsonl`;

export const buildGeminiMessage = (type: "user" | "gemini", id: string, content: string, extraFields = {}) => ({
  id,
  timestamp: TIMESTAMP,
  type,
  content,
  ...extraFields,
});

export const buildGeminiChat = (sessionId: string, ...records: object[]) =>
  toJsonl({ sessionId, startTime: TIMESTAMP }, ...records);
