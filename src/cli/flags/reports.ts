import type { Flag } from "./types.ts";

export const REPORT_FLAGS = {
  digest: {
    action: true,
    help: "What was done, by day and project: commits, pull requests, files, tests (default: since yesterday)",
    example: "--digest --since 1w",
  },
  stats: {
    action: true,
    help: "Charts of sessions, prompts and commands by harness, project, week and hour",
    example: "--stats --days 30",
  },
} as const satisfies Record<string, Flag>;
