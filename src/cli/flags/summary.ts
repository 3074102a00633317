import type { Flag } from "./types.ts";

export const SUMMARY_FLAGS = {
  solo: {
    help: "One summary of all hits, by an LLM CLI on this machine",
    example: "migration --solo",
  },
  summary: { help: "One summary for each session", example: "migration --summary" },
  ollama: {
    help: "Summarise with local Ollama only; with --setup, embed with it",
    example: "migration --solo --ollama",
  },
  llmgemini: { help: "Summarise with Gemini CLI only", example: "migration --solo --llmgemini" },
} as const satisfies Record<string, Flag>;
