/** Detects calls of hark in the JavaScript that a code-mode tool runs to call other tools. */
import { isSelfInvocation } from "../../core/self-invocation.ts";
import { asObject, asText } from "../../lib/json.ts";

/** Matches `tools.hark.search`, `tools["hark"]`, `tools.hark_search` and `tools.mcp__hark__search`. */
const HARK_TOOL_REFERENCE = /\btools(?:\.|\[["'`])(?:mcp_+)?hark[_.["'`]/;
const COMMAND_ARGUMENT = /\bcommand["']?\s?:\s?["'`]([^"'`]*)/g;

/** `input` holds the arguments of the code-mode call, with the script in `code`. */
export function isHarkScript(input: unknown): boolean {
  const script = asText(asObject(input).code) ?? asText(input) ?? "";
  if (!script.includes("hark")) return false;
  if (HARK_TOOL_REFERENCE.test(script)) return true;
  return [...script.matchAll(COMMAND_ARGUMENT)].some(([, command]) => isSelfInvocation({ tool: "shell", command }));
}
