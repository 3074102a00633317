import { expect, test } from "bun:test";
import { diffLines, formatDiffLines } from "../../src/lib/diff.ts";
import { createSeededRandom } from "../support/random.ts";

test("common lines are context, and removals precede additions", () => {
  expect(formatDiffLines(diffLines("a\nb\nc\nd", "a\nx\nc\ny"))).toBe("  a\n- b\n+ x\n  c\n- d\n+ y");
  expect(formatDiffLines(diffLines("", "a"))).toBe("+ a");
});

test("both texts can be rebuilt from the diff, also past the size of the table", () => {
  const { nextInt } = createSeededRandom(1);
  const createText = (maxLines) => Array.from({ length: nextInt(maxLines) }, () => nextInt(4)).join("\n");
  for (const maxLines of [...Array(200).fill(12), 4000, 4000, 4000]) {
    const [oldText, newText] = [createText(maxLines), createText(maxLines)];
    const lines = diffLines(oldText, newText);
    const joinExcept = (excludedMarker) =>
      lines.flatMap(({ marker, text }) => (marker === excludedMarker ? [] : text)).join("\n");
    expect([joinExcept("+"), joinExcept("-")]).toEqual([oldText, newText]);
  }
});
