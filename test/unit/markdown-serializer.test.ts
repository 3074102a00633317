import { expect, test } from "bun:test";
import { toSafeMarkdown } from "../../src/render/export/markdown-serializer.ts";
import { createSeededRandom } from "../support/random.ts";

test("formatting survives serializing", () => {
  const text = [
    "## Use `Map<K, V>` in snake_case",
    "1. **bold** and *italic* [link](https://example.com/a_b)\n   - [x] nested\n2. second",
    "> quoted\n> \n> ```ts\n> const a = b < c;\n> ```",
    "| a | b |\n| --- | --: |\n| `x\\|y` | ~~2~~ |",
    "````md\n```\ninner\n```\n````",
  ].join("\n\n");
  expect(toSafeMarkdown(text)).toBe(text);
});

test("no sequence of syntax yields HTML, an image or a script link, or drops the text after it", () => {
  const { pick } = createSeededRandom(7);
  const tokens = [
    ...[
      "\n",
      "\n\n",
      " ",
      "    ",
      "> ",
      "- ",
      "1. ",
      "# ",
      "`",
      "``",
      "```",
      "~~~",
      "*",
      "**",
      "_",
      "\\",
      "|",
      "\n|-|\n",
      "!",
    ],
    ...["[", "]", "(", ")", "a", "&lt;", "<img src=x>", "<!--", "<script>", "![a](https://example.com/i.png)"],
    ...["[a](javascript:x)", "[`b`](/c)", "[r]: javascript:x", "[r]", "<javascript:x>", "[l](https://example.com)"],
  ];
  for (let round = 0; round < 3000; round++) {
    const text = Array.from({ length: 10 }, () => pick(tokens)).join("");
    const html = Bun.markdown.html(`${toSafeMarkdown(text)}\n\nEND [r]`);
    expect(html, JSON.stringify(text)).not.toMatch(/<img|<script|<!--|href="(?!https:)/);
    expect(html, JSON.stringify(text)).toEndWith("<p>END [r]</p>\n");
  }
});

test("deep nesting becomes a code block", () => {
  expect(toSafeMarkdown(`${"> ".repeat(50_000)}<b>`)).toStartWith("```\n> >");
});
