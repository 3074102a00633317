import type { Flag } from "./types.ts";

export const STORAGE_FLAGS = {
  maintain: {
    action: true,
    help: "Index, archive and compact everything, with no time limit",
    example: "--maintain",
  },
  reindex: {
    help: "Read every transcript again; sessions whose files were deleted are kept",
    example: "--reindex",
  },
  restore: {
    value: "REF|all",
    choices: ["all"],
    action: true,
    help: "Restore deleted transcripts from the archive",
    example: "--restore all",
  },
  verify: {
    action: true,
    help: "Check the index and the archive, and print a remedy for each error",
    example: "--verify",
  },
  forget: {
    value: "REF",
    action: true,
    isDestructive: true,
    help: "Remove a session from hark permanently; takes a full ref",
    example: "--forget 7ec78a59 --yes",
  },
  unforget: {
    value: "REF",
    action: true,
    help: "Index a forgotten session again, if its transcript is still on disk",
    example: "--unforget 7ec78a59",
  },
  exclude: {
    value: "PATTERN",
    action: true,
    isDestructive: true,
    help: "Remove the projects in a directory, or matching a glob, from hark and keep them out",
    example: "--exclude ~/clients/acme --yes",
  },
  unexclude: {
    value: "PATTERN",
    action: true,
    help: "Remove an --exclude rule, and index its transcripts again",
    example: "--unexclude ~/clients/acme",
  },
  yes: { isDestructive: true, help: "With --forget or --exclude: do not ask", example: "--forget 7ec78a59 --yes" },
  import: {
    value: "TOOL",
    choices: ["navcom", "recall", "chatgpt", "claude-ai"],
    choicesOnly: true,
    action: true,
    help: "Import what only navcom or recall has; or, with a path, a chatgpt or claude-ai export",
    example: "--import navcom",
  },
  sync: {
    value: "[HOST]",
    isValueOptional: true,
    action: true,
    help: "Pull another machine's sessions over ssh; without HOST, those of every known machine",
    example: "--sync devbox",
  },
  daily: {
    value: "STATE",
    choices: ["status", "on", "off"],
    choicesOnly: true,
    action: true,
    help: "The daily --maintain job: status, on or off",
    example: "--daily status",
  },
} as const satisfies Record<string, Flag>;
