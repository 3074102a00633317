import { expect, test } from "bun:test";
import { MAX_PASSAGE_CHARS, splitPassages } from "../../src/query/passages.ts";

const splitText = (text: string) => splitPassages(text).map(({ start, end }) => text.slice(start, end));
const buildSentence = (wordCount: number) => `${"word ".repeat(wordCount - 1)}end.`;

test("a short text is one trimmed passage, and a blank text has none", () => {
  expect(splitText("\n  One line.\n\nAnother.\n")).toEqual(["One line.\n\nAnother."]);
  expect(splitText(" \n ")).toEqual([]);
});

test.each(["\n\n", "\r\n\r\n"])("a paragraph boundary %j is preferred to a nearer sentence boundary", (separator) => {
  const paragraphs = [buildSentence(100), `${buildSentence(30)} ${buildSentence(130)}`];
  expect(splitText(paragraphs.join(separator))).toEqual(paragraphs);
});

test.each(["## Results", "The causes were:"])("%j stays with the paragraph that it introduces", (introduction) => {
  const passages = [buildSentence(100), `${introduction}\n\n${buildSentence(150)}`];
  expect(splitText(passages.join("\n\n"))).toEqual(passages);
});

test("a long paragraph is split at the end of a sentence", () => {
  const sentences = [buildSentence(120), buildSentence(150)];
  expect(splitText(sentences.join(" "))).toEqual(sentences);
  const chineseSentences = [`${"字".repeat(600)}。`, `${"句".repeat(700)}。`];
  expect(splitText(chineseSentences.join(""))).toEqual(chineseSentences);
});

test.each(["x", "😀", "a😀", "word ", "line\n", ". ", "#", ":\n\n", `a${" ".repeat(3000)}`])(
  "repeat %# is covered by well-formed passages of bounded length",
  (unit) => {
    const text = unit.repeat(2001);
    const passages = splitText(text);
    expect(passages.join("").replace(/\s/g, "")).toBe(text.replace(/\s/g, ""));
    expect(passages.filter((passage) => passage.length > MAX_PASSAGE_CHARS || !passage.isWellFormed())).toEqual([]);
  },
);
