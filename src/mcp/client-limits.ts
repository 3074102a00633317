/** How large a tool result may be. Past its own limit a client cuts the middle, which no next-page call would show. */
import type { OutputLimit } from "../render/budget.ts";

/** By `clientInfo.name`. Each size is a little below the client's limit. */
const MAX_BYTES_BY_CLIENT: [clientName: RegExp, maxBytes: number][] = [
  // 8,000 characters. The names are "Cline" and "@cline/core".
  [/\bcline\b/i, 7500],
  // 10,000 bytes with gpt-5.2; 10,000 tokens with other models.
  [/\bcodex\b/i, 9500],
  // 25,000 tokens.
  [/^claude[- ]code$/i, 30_000],
];
/** pi and Copilot CLI cut at 20 KB. */
const DEFAULT_MAX_BYTES = 19_000;
/** Kilo also cuts at 2,000 lines, so that no line may count for less than 1/2,000 of the default size. */
const MIN_BYTES_PER_LINE = 10;

function measureText(text: string): number {
  const lineCount = text.split("\n").length - 1;
  return Math.max(Buffer.byteLength(text), MIN_BYTES_PER_LINE * lineCount);
}

export function getClientLimit(clientName: string): OutputLimit {
  const [, maxSize = DEFAULT_MAX_BYTES] = MAX_BYTES_BY_CLIENT.find(([pattern]) => pattern.test(clientName)) ?? [];
  return { maxSize, measureText };
}
