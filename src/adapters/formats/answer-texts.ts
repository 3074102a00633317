/** Parses the answers of harnesses that store only the sentence that they send to the model. */
import type { Question } from "./answers.ts";

const QUOTED_PREFIX = "User has answered your questions: ";
const QUOTED_SUFFIX = ". You can now continue with the user's answers in mind.";
const ID_KEYED_PREFIX = "User questions responses:";

/** Parses `choice"`, optionally followed by ` selected preview:…` and ` user notes: …`. */
function parseQuotedAnswer(text: string): string[] {
  const [selection = "", notes] = text.split(" user notes: ");
  const [choice = ""] = selection.split(" selected preview:\n");
  const label = choice.replace(/"$/, "");
  if (!notes) return [label];
  return label === "Other" ? [notes] : [label, notes];
}

/** The text is not escaped, so the pairs of `"question"="answer", …` are located by the known `questions`. */
function parseQuotedAnswers(text: string, questions: Question[]): Record<number, string[]> {
  const pairs = questions
    .map((question, index) => ({ index, prefix: `"${question.text}"="` }))
    .map((pair) => ({ ...pair, offset: text.indexOf(pair.prefix) }))
    .filter(({ offset }) => offset >= 0)
    .sort((first, second) => first.offset - second.offset);
  const answers: Record<number, string[]> = {};
  for (const [position, { index, prefix, offset }] of pairs.entries()) {
    const pairText = text.slice(offset + prefix.length, pairs[position + 1]?.offset);
    answers[index] = parseQuotedAnswer(pairText.replace(/, $/, ""));
  }
  return answers;
}

/** Parses lines of `Question ID: Selected option(s) a, b` or `Question ID: free text`. */
function parseIdKeyedAnswers(text: string): Record<string, string> {
  const answers: Record<string, string> = {};
  for (const section of text.split(/^(?=Question \S+: )/m)) {
    const [, id, answer = ""] = /^Question (\S+): (?:Selected option\(s\) )?([\s\S]*)/.exec(section) ?? [];
    if (id) answers[id] = answer.trim();
  }
  return answers;
}

/** Returns `ToolResult.answers` for the `output` of a call that asked `questions`; undefined if it has none. */
export function parseAnswerText(
  output: string,
  questions: Question[] | undefined,
): Record<string, unknown> | undefined {
  if (!questions) return undefined;
  if (output.startsWith(ID_KEYED_PREFIX)) return parseIdKeyedAnswers(output);
  if (!output.startsWith(QUOTED_PREFIX)) return undefined;
  return parseQuotedAnswers(output.split(QUOTED_SUFFIX)[0] ?? "", questions);
}
