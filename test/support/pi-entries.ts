import { createTextBlock, toJsonl } from "./fixture.ts";

export const createMessageEntry = (role: string, content: unknown, fields = {}) => ({
  type: "message",
  message: { role, content, ...fields },
});
export const createToolCallEntry = (id: string, name: string, input: object) =>
  createMessageEntry("assistant", [{ type: "toolCall", id, name, arguments: input }]);
export const createToolResultEntry = (toolCallId: string, ...texts: string[]) =>
  createMessageEntry(
    "toolResult",
    texts.map((text) => createTextBlock(text)),
    { toolCallId, isError: false },
  );

/** Serializes `records` as pi and OmO do. An entry's ID is a hash of `timestamp` and its content. */
export function serializeEntries(timestamp: string, ...records: object[]) {
  const getEntryId = (record: object) =>
    Bun.hash
      .crc32(timestamp + JSON.stringify(record))
      .toString(16)
      .padStart(8, "0");
  const getParentId = (index: number) => (index > 0 ? getEntryId(records[index - 1] ?? {}) : null);
  return toJsonl(
    ...records.map((record, index) => ({ id: getEntryId(record), parentId: getParentId(index), timestamp, ...record })),
  );
}

export const serializeHeader = (id: string, timestamp: string, cwd: string, fields = {}) =>
  toJsonl({ type: "session", version: 3, id, timestamp, cwd, ...fields });
