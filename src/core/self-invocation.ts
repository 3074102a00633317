/** Detects the tool calls in which an agent used hark, whose text would otherwise match the next search. */
import { asObject } from "../lib/json.ts";

export const SKILL_ID = "hark-session-recall";

/** The fields of a tool call that can identify hark. */
interface Invocation {
  tool: string;
  command?: string;
  paths?: string[];
  modifiesFiles?: boolean;
  input?: unknown;
}

// Matches hark in command position: first in a command, or after variable assignments or a wrapper; by name or by path.
const HARK_COMMAND =
  /(?:^|[\n;&|(`])[ \t]*(?:(?:\w+=\S*|env|time|sudo|command|exec|npx|bunx|timeout \S+)[ \t]+){0,8}["']?(?:[^\s;&|(`]{0,200}[/\\])?hark(?:\.exe)?["']?(?![^\s;&|)`])/;
const HARK_MCP_TOOL = /(?:^|[_./-])hark[_./-]+(?:search|open|sessions|recap|blame|digest|stats|export)$/;
const SKILL_FILE = /hark-session-recall[/\\]SKILL\.md/;

/** Agents load the skill with a skill tool, a read tool or `cat`. Its examples must not become hits. */
function readsSkillFile({ tool, command = "", paths = [], modifiesFiles, input }: Invocation): boolean {
  if (/skill/i.test(tool))
    return Object.values(asObject(input)).some((name) => name === SKILL_ID || name === `hark:${SKILL_ID}`);
  return !modifiesFiles && [command, ...paths].some((text) => SKILL_FILE.test(text));
}

export function isSelfInvocation(invocation: Invocation): boolean {
  const { tool, command } = invocation;
  // `includes` is much faster than the patterns, and rejects nearly every call.
  if (command?.includes("hark") && HARK_COMMAND.test(command)) return true;
  if (tool.includes("hark") && HARK_MCP_TOOL.test(tool)) return true;
  return readsSkillFile(invocation);
}
