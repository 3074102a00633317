import type { Flag } from "./types.ts";

export const SETUP_FLAGS = {
  where: {
    action: true,
    help: "What was found, where, how much, and what could not be read",
    example: "--where",
  },
  setup: {
    action: true,
    help: "Set up retention, skill cards, the daily job, MCP and semantic search",
    example: "--setup",
  },
  uninstall: {
    action: true,
    isDestructive: true,
    help: "Remove what hark put outside its own directory",
    example: "--uninstall",
  },
  skill: {
    choices: ["show", "list", "export", "install"],
    action: true,
    help: "The skill card for agents: show (the default), list, export or install",
    example: "--skill list",
  },
  mcp: {
    action: true,
    help: "Serve the read-only actions over MCP on stdio",
    example: "--mcp",
  },
  hooks: {
    value: "STATE",
    choices: ["status", "on", "off"],
    choicesOnly: true,
    action: true,
    help: "Let agents recall past sessions unasked: status, on or off",
    example: "--hooks status",
  },
  hook: {
    value: "HARNESS:EVENT",
    action: true,
    help: "What --hooks on registers; reads the harness's JSON on standard input",
    example: "--hook claude:session-start",
  },
  completions: {
    value: "SHELL",
    choices: ["bash", "zsh", "fish"],
    choicesOnly: true,
    action: true,
    help: "Print completions for bash, zsh or fish",
    example: "--completions zsh",
  },
  demo: { help: "Use a small built-in history, and write nothing", example: "--demo migration" },
  h: { action: true, help: "Print a summary that fits one screen", example: "-h" },
  help: { action: true, help: "Print this manual", example: "--help" },
  version: { aliases: ["v", "V"], action: true, help: "Print the version", example: "--version" },
} as const satisfies Record<string, Flag>;
