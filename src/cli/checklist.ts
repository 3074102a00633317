import type { StepResult } from "../integrations/step.ts";
import { renderChecklist, toStepView } from "../render/checklist.ts";
import type { CommandContext } from "./context.ts";
import { CLI_NOTICE_HINTS } from "./hints.ts";
import { printJson, printLines } from "./terminal.ts";

/** `closingLine` follows the text form only. */
export function printChecklist({ flags }: CommandContext, results: StepResult[], closingLine?: string): void {
  const steps = results.map((result) => toStepView(result, CLI_NOTICE_HINTS));
  if (flags.json) printJson({ steps });
  else printLines(...renderChecklist(steps), ...(closingLine ? ["", closingLine] : []));
}
