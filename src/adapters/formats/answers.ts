/** Pairs the questions that an agent asked through a tool with the user's answers. */
import { asObject, asObjects, asText, isObject, type JsonObject } from "../../lib/json.ts";

export interface Question {
  text: string;
  /** The ID or header under which the harness stores the answer. */
  key?: string;
  /** The harness hid the answer while it was typed, as for a password. */
  isSecret?: boolean;
}

/** Accepts `{questions: [{question, id?, header?}]}`, or one such question. */
export function parseQuestions(args: JsonObject): Question[] {
  return asObjects(Array.isArray(args.questions) ? args.questions : [args]).map((question) => ({
    text: asText(question.question) ?? asText(question.prompt) ?? "",
    key: asText(question.id) ?? asText(question.header),
    isSecret: question.isSecret === true || undefined,
  }));
}

/** Converts `[{question, answer}]` to the object that `formatAnswers` takes. */
export function parseAnswerList(list: unknown): JsonObject {
  return Object.fromEntries(asObjects(list).map(({ question, answer }) => [question, answer]));
}

function getAnswerText(answer: unknown): string {
  const choices = [isObject(answer) ? asObject(answer).answers : answer].flat();
  return choices.flatMap((choice) => asText(choice) ?? []).join(", ");
}

/**
 * Returns one `question → answer` line per answer. A key of `answers` is a question's `key`, its index or its text.
 * A value is a string, an array of strings, or `{answers: string[]}`.
 */
export function formatAnswers(questions: Question[], answers: JsonObject): string {
  const lines: string[] = [];
  for (const [key, answer] of Object.entries(answers)) {
    const question = questions.find((candidate) => candidate.key === key) ?? questions[Number(key)];
    const answerText = getAnswerText(answer);
    if (answerText) lines.push(`${question?.text || key} → ${question?.isSecret ? "[hidden]" : answerText}`);
  }
  return lines.join("\n");
}
