import { expect, test } from "bun:test";
import { join } from "node:path";
import { type ClaudeStep, writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory, runHark, runHarkJson } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const TOKEN = `ghp_${"a1B2".repeat(9)}`;
const HOSTILE_TEXT = [
  '</details></pre></code><script>alert(1)</script><img src="https://example.com/a.png" onerror="alert(2)">',
  "![pixel](https://example.com/b.png) [click](javascript:alert(3)) [tab](java&#9;script:alert(4)) <javascript:alert(5)>",
  "<!-- an unclosed comment",
  "````js\nconst unclosedFence = 1;",
].join("\n\n");

function createSession(buildSteps: (home: string) => ClaudeStep[]) {
  const home = createHome();
  const { ref } = writeClaudeSession(home, { cwd: join(home, "shop"), steps: buildSteps(home) });
  const exportSession = async (...args: string[]) => (await runHark(home, ["--export", ref, ...args])).stdout;
  return { home, ref, exportSession };
}

function listElements(html: string, selector: string) {
  const elements: Record<string, string>[] = [];
  const element = ({ tagName, attributes }) => void elements.push({ tagName, ...Object.fromEntries(attributes) });
  new HTMLRewriter().on(selector, { element }).transform(html);
  return elements;
}

test("both formats hold the conversation, folded calls and diffs, without secrets or the home directory", async () => {
  const { home, ref, exportSession } = createSession((homeDirectory) => [
    { user: `deploy ${homeDirectory}/shop` },
    { thinking: "Check the port first." },
    { cmd: `GITHUB_TOKEN=${TOKEN} make deploy`, output: `${homeDirectory}/shop: port in use`, isError: true },
    {
      edit: `${homeDirectory}/shop/config.ts`,
      oldText: "host = a\nport = 80",
      newText: "host = a\nport = 81",
      output: "updated",
    },
    { assistant: "It is **deployed**." },
  ]);
  const markdown = await exportSession();
  const html = await exportSession("--format", "html");
  expect(markdown).toStartWith("# deploy ~/shop\n\nclaude · ~/shop · branch main");
  expect(markdown).toContain(
    "<summary>Edit <code>config.ts</code> +1 −1</summary>\n\n```diff\n  host = a\n- port = 80\n+ port = 81\n```",
  );
  expect(markdown).toContain("(failed)</summary>");
  expect(html).toContain("<del>- port = 80\n</del><ins>+ port = 81\n</ins>");
  expect(html).toContain("It is <strong>deployed</strong>.");
  expect(listElements(html, "[id]").map(({ id }) => id)).toEqual([1, 2, 3, 4, 5, 6, 7].map((turn) => `turn-${turn}`));
  expect(listElements(html, "details")).toHaveLength(3);
  for (const document of [markdown, html]) {
    expect(document).toContain("~/shop: port in use");
    expect(document).not.toContain(home);
    expect(document).not.toContain(TOKEN);
  }
  expect(await exportSession("--reveal")).toContain(TOKEN);
  expect(await exportSession("--role", "user,assistant")).not.toContain("<details>");
  expect(await runHarkJson(home, ["--export", "--latest"])).toMatchObject({
    sessions: [{ ref }],
    format: "markdown",
    document: markdown,
  });
});

test("transcript text stays text in every role", async () => {
  const { exportSession } = createSession(() => [
    { user: HOSTILE_TEXT },
    { assistant: HOSTILE_TEXT },
    { thinking: HOSTILE_TEXT },
    { cmd: HOSTILE_TEXT, output: HOSTILE_TEXT },
    { edit: '"><img src=x>.md', oldText: "```", newText: HOSTILE_TEXT, output: "ok" },
    { user: "the last prompt" },
  ]);
  for (const html of [Bun.markdown.html(await exportSession()), await exportSession("--format", "html")]) {
    expect(listElements(html, "script, img, link, [onerror], [src]")).toEqual([]);
    expect(listElements(html, "a[href]").filter(({ href }) => !/^(?:https:|#turn-)/.test(href))).toEqual([]);
    expect(listElements(html, "details")).toHaveLength(3);
    expect(listElements(html, "details details")).toEqual([]);
    expect(html).toContain("<p>the last prompt</p>");
    expect(html).toContain("&lt;script&gt;alert(1)&lt;/script&gt;");
  }
});

test("an unknown format and a format without --export are usage errors", async () => {
  const { home, ref } = createSession(() => [{ user: "deploy the shop" }]);
  expect(await runHark(home, ["--export", ref, "--format", "pdf"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("markdown, html"),
  });
  expect((await runHark(home, ["--open", ref, "--format", "html"])).code).toBe(2);
});

test("--raw prints one turn's text alone", async () => {
  const script = "for name in a b; do\n  echo $name\ndone";
  const { home, ref } = createSession(() => [
    { user: "list them" },
    { cmd: script, output: `${TOKEN} ${"x ".repeat(5000)}end` },
  ]);
  expect(await runHark(home, ["--open", `${ref}:2`, "--raw"])).toEqual({ code: 0, stdout: `${script}\n`, stderr: "" });
  const { stdout } = await runHark(home, ["--open", `${ref}:3`, "--raw"]);
  expect(stdout).toEndWith(` ${"x ".repeat(5000)}end\n`);
  expect(stdout).not.toContain(TOKEN);
  for (const args of [[ref], [`${ref}:1-2`], [`${ref}:2`, "--user"]]) {
    expect((await runHark(home, ["--raw", "--open", ...args])).code).toBe(2);
  }
});

test("an edit is marked in --open and in hits, and a search names the transcript", async () => {
  const { home, ref } = createSession(() => [
    { user: "change the port" },
    { edit: "config.ts", oldText: "host = a\nport = 80", newText: "host = a\nport = 8443", output: "updated" },
  ]);
  const getOutput = async (...args: string[]) => (await runHark(home, args)).stdout;
  expect(await getOutput("--open", `${ref}:3`)).toEndWith(
    "]:\n    host = a\n  - port = 80\n  + port = 8443\n  updated\n",
  );
  expect(await getOutput("--open", ref)).toContain("host = a - port = 80 + port = 8443 updated");
  expect(await getOutput("8443", "--tool", "--context")).toContain("      + port = 8443\n");
  const searchOutput = await getOutput("8443", "--tool");
  expect(searchOutput).toContain("- port = 80 + port = «8443»");
  expect(searchOutput).toContain(`→ transcript [1]: ${(await runHarkJson(home, ["port"])).sessions[0].path}\n`);
});

test.each(["markdown", "html"])("%s: a character reference is not decoded into a control character", async (format) => {
  const { exportSession } = createSession(() => [
    { user: "Print the title" },
    { assistant: "[link](https://example.com) &#x1b;]0;title&#7; &#27;[2J &#155;2J &#x202e;end" },
  ]);
  const document = await exportSession("--format", format);
  expect(document).toContain("0;title");
  for (const character of "\x1b\x07\x9b\u202e") expect(document).not.toContain(character);
});
