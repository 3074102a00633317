/** Parses tool results, which Kimi Code and the legacy Kimi CLI word almost identically. */
import { asObject, tryParseJson } from "../../../lib/json.ts";
import { addResult, findPendingCall, type MessageContext } from "../../formats/messages.ts";
import { getErrorFlagStatus } from "../../formats/tool-calls.ts";

export const QUESTION_TOOL = "AskUserQuestion";

const PLAN_TOOL = "ExitPlanMode";
const PLAN_SECTION = /^## (?:Approved Plan|Plan \(auto-approved, not user-reviewed\)):\n([\s\S]+)/m;
const FEEDBACK_PREFIXES = [
  /^Tool "[^"]+" was not run because the user rejected the approval request\. Reason: /,
  /^User rejected the plan\. Feedback:\s+/,
  /^The tool call is rejected by the user\. User feedback: /,
  /^User wants to revise the plan\..*\n\nUser feedback: /,
];
/** Kimi appends this to a rejection that it sends to a subagent. */
const SUBAGENT_GUIDANCE = / Try a different approach — don't retry the same call.*$/;

function extractFeedback(text: string): string | undefined {
  const prefix = FEEDBACK_PREFIXES.find((pattern) => pattern.test(text));
  return prefix && text.replace(prefix, "").replace(SUBAGENT_GUIDANCE, "");
}

/** The legacy CLI stores `errorMessage` separately from `output`. */
export function addToolResult(
  context: MessageContext,
  callId: unknown,
  output: string,
  isError: unknown,
  errorMessage = output,
): void {
  const call = findPendingCall(context, callId);
  addResult(context, callId, {
    output,
    status: getErrorFlagStatus(isError),
    answers: call?.questions && asObject(asObject(tryParseJson(output)).answers),
    plan: call?.label === PLAN_TOOL ? PLAN_SECTION.exec(output)?.[1] : undefined,
    correction: extractFeedback(errorMessage),
  });
}
