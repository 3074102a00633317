/** Decides whether two failed commands had the same error, more strictly than a search does. */
import { type ErrorLine, getMessageKey, parseErrorLines, statesCause } from "../query/error-text.ts";

/** A long output states its error at its start or at its end. */
const MAX_OUTPUT_END_CHARS = 16 * 1024;
/** A warning does not fail a command, and a call that the harness cancelled did not run. */
const NOT_A_CAUSE =
  /^(?!.*\berror\b).*\bwarn(?:ing)?\b|<tool_use_error>|\btool (?:use|call) (?:was )?(?:rejected|denied)/i;
/** Such a message is about its path, so another file is another error. */
const NAMES_MISSING_PATH = /no such file|not found|not (?:find|exist|resolve|used)|can't (?:find|resolve)/i;
/** A number that names an error, unlike a line number or a duration. */
const STATUS_CODE = /(?<=\b(?:code|status|errno|error|http(?:\/[\d.]+)?)[ :=]{1,3})\d{3,5}\b/gi;
const SOURCE_LOCATION = /\S+\.\w+[:(]\d\S*/g;
const BASENAME = /(?<=[/\\])[\w.@-]*\w(?![\w.@-]*[/\\])|(?<![\w./\\-])[\w-]+\.[a-z]{1,5}\b(?![/\\])/g;

export function listOutputLines(output: string): ErrorLine[] {
  const isLong = output.length > 2 * MAX_OUTPUT_END_CHARS;
  return parseErrorLines(
    isLong ? `${output.slice(0, MAX_OUTPUT_END_CHARS)}\n${output.slice(-MAX_OUTPUT_END_CHARS)}` : output,
  );
}

/** Returns the lines of a failed command's `output` that may state why it failed. */
export function listCauseLines(output: string): ErrorLine[] {
  return listOutputLines(output).filter((line) => statesCause(line) && !NOT_A_CAUSE.test(line.text));
}

/** Returns a key that is equal for all occurrences of the error in `line`. */
export function getErrorKey(line: ErrorLine): string {
  const { text } = line;
  const basenames = NAMES_MISSING_PATH.test(text) ? text.replace(SOURCE_LOCATION, "").match(BASENAME) : undefined;
  return [getMessageKey(line), ...(text.match(STATUS_CODE) ?? []), ...(basenames ?? [])].join(" ");
}
