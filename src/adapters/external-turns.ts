/** Converts a row of another search tool's index to a turn. Such rows keep harness text that the adapters remove. */

import { isSelfInvocation } from "../core/self-invocation.ts";
import type { Turn } from "../core/turn.ts";
import { getTagContent, startsWithAny } from "./formats/tags.ts";
import { extractCompactionSummary, extractUserText } from "./harnesses/claude/text.ts";

const HARNESS_TEXT_PREFIXES = [
  "</system-reminder>",
  "<task-notification>",
  "<bash-stdout>",
  "<user_shell_command>",
  "<environment_context>",
  "<user_instructions>",
  "<session_context>",
  "# AGENTS.md instructions",
  "Base directory for this skill:",
];
const SUMMARY_PREFIX = "This session is being continued from a previous conversation";
/** navcom prefixes an output with its tool and command in brackets. */
const OUTPUT_HEADER = /^\[(.*?)(?:: (.*))?\]\n/;
/** For Codex's code mode, navcom's command may be the script that made the call. */
const SCRIPTED_TOOL_CALL = /\btools\.(\w+)\(/;

function toCommandTurn(command: string): Turn {
  return { role: "cmd", text: command, isSelfInvocation: isSelfInvocation({ tool: "shell", command }) };
}

function toToolTurn(text: string): Turn {
  const [header = "", tool, command] = OUTPUT_HEADER.exec(text) ?? [];
  const toolName = SCRIPTED_TOOL_CALL.exec(command ?? "")?.[1] ?? tool ?? "";
  return {
    role: "tool",
    text: text.slice(header.length),
    label: command ? `${tool} ${command}` : tool,
    isSelfInvocation: isSelfInvocation({ tool: toolName, command }),
  };
}

function toUserTurn(text: string): Turn {
  if (text.startsWith(SUMMARY_PREFIX)) return { role: "summary", text: extractCompactionSummary(text) };
  if (text.startsWith("<bash-input>")) return toCommandTurn(getTagContent(text, "bash-input") ?? "");
  return { role: "user", text: startsWithAny(text, HARNESS_TEXT_PREFIXES) ? "" : extractUserText(text) };
}

export function toExternalTurn(role: unknown, text: unknown, time?: number): Turn {
  const turnText = typeof text === "string" ? text : "";
  if (role === "user") return { ...toUserTurn(turnText), time };
  if (role === "cmd") return { ...toCommandTurn(turnText), time };
  if (role === "tool") return { ...toToolTurn(turnText), time };
  return { role: "assistant", text: turnText, time };
}
