/** The choice of a fallback title. */
import { expect, test } from "bun:test";
import { findFallbackTitle, isTaskPrompt } from "../../src/core/title.ts";

test.each([
  "hi",
  "9",
  "Yes, go ahead!",
  "y",
  "1.",
  "???",
  "/model",
  "/model sonnet",
  "/add src/a.js src/b.js",
  "thank you",
])("%j is not a task", (prompt) => expect(isTaskPrompt(prompt)).toBe(false));

test.each(["commit", "hi, fix the build", "/review the parser", "/usr/bin/env fails", "修复", "test the parser"])(
  "%j is a task",
  (prompt) => expect(isTaskPrompt(prompt)).toBe(true),
);

test("a task prompt outranks a commit subject, the branch and a trivial prompt, in that order", () => {
  const greeting = { role: "user", text: "hi" };
  const answer = { role: "user", label: "answer", text: "Which one? → the first" };
  const commit = { role: "cmd", text: 'git add . && git commit -m "Retry uploads"' };
  const task = { role: "user", text: "add a timeout" };
  const candidates = [
    findFallbackTitle([greeting, answer]),
    findFallbackTitle([greeting], "fix/uploads"),
    findFallbackTitle([greeting, commit], "fix/uploads"),
    findFallbackTitle([greeting, commit, task], "fix/uploads"),
  ];
  expect(candidates.map(({ text }) => text)).toEqual(["hi", "fix/uploads", "Retry uploads", "add a timeout"]);
  expect(candidates.map(({ rank }) => rank)).toEqual([0, 1, 2, 3]);
});

test.each([
  "git commit -am 'Retry uploads'",
  "git -C app commit -q -m \"$(cat <<'EOF'\nRetry uploads\n\nBody\nEOF\n)\"",
])("the subject is read from %j", (text) =>
  expect(findFallbackTitle([{ role: "cmd", text }]).text).toBe("Retry uploads"),
);
