import { createNotice, type Notice } from "../core/notice.ts";
import { getErrorMessage } from "../lib/errors.ts";

/** One line of the setup checklist. The values of `subject` and `outcome` are printed as JSON. */
export interface StepResult {
  subject: "retention" | "skill card" | "/find" | "daily job" | "MCP" | "hooks" | "semantic" | "index" | "data";
  /** `skipped` follows from the user's choice; `blocked` is an error that the user may want to fix. */
  outcome: "changed" | "unchanged" | "skipped" | "blocked";
  notice: Notice;
  /** How to revert the change. */
  undo?: Notice;
}

/** Converts an exception of `step` into a blocked result, so that the remaining steps still run. */
export function runStep(
  subject: StepResult["subject"],
  failure: Notice,
  step: () => Omit<StepResult, "subject">,
): StepResult {
  try {
    return { subject, ...step() };
  } catch (error) {
    const notice = createNotice("setup.stepFailed", { failure, reason: getErrorMessage(error) });
    return { subject, outcome: "blocked", notice };
  }
}
