/** The steps of `--setup`, `--uninstall` and `--skill install`, one line each. */
import type { StepResult } from "../integrations/step.ts";
import type { NoticeHints } from "./hints.ts";
import { formatNotice } from "./notices/index.ts";

/** Printed as JSON, so its field names are public. */
export interface StepView extends Pick<StepResult, "subject" | "outcome"> {
  text: string;
  undo?: string;
}

const OUTCOME_SYMBOLS: Record<StepResult["outcome"], string> = {
  changed: "+",
  unchanged: "✓",
  skipped: "-",
  blocked: "!",
};

export function toStepView({ subject, outcome, notice, undo }: StepResult, hints: NoticeHints): StepView {
  return { subject, outcome, text: formatNotice(notice, hints), undo: undo && formatNotice(undo, hints) };
}

export function renderChecklist(steps: StepView[]): string[] {
  return steps.map(({ outcome, subject, text }) => `${OUTCOME_SYMBOLS[outcome]} ${subject.padEnd(10)}  ${text}`);
}

export const hasBlockedStep = (steps: StepResult[]): boolean => steps.some(({ outcome }) => outcome === "blocked");
