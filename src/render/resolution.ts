import { collapseWhitespace } from "../lib/sanitize.ts";
import { truncateText } from "../lib/text.ts";
import type { ResolutionView, TurnView } from "../sessions/result.ts";

const MAX_SHOWN_STEPS = 4;
const MAX_STEP_CHARS = 80;

const toShortLine = (text: string, maxChars: number): string => truncateText(collapseWhitespace(text), maxChars);

/** Returns one line. A step that is repeated is shown once. */
export function formatResolution(
  { turn, steps, omitted_steps: omittedCount = 0 }: ResolutionView,
  formatText = toShortLine,
): string {
  const describeStep = ({ role, text }: TurnView): string =>
    `${role === "file" ? "edit" : "run"} ${formatText(text, MAX_STEP_CHARS)}`;
  if (steps.length === 0) return `passed at #${turn} with no recorded change in between`;
  const stepTexts = Array.from(
    Map.groupBy(steps, describeStep),
    ([text, [firstStep]]) => `#${firstStep?.turn} ${text}`,
  );
  const shownTexts = stepTexts.slice(0, MAX_SHOWN_STEPS);
  const hiddenCount = stepTexts.length - shownTexts.length + omittedCount;
  return `passed at #${turn} after: ${shownTexts.join(", ")}${hiddenCount > 0 ? `, and ${hiddenCount} more` : ""}`;
}
