/** The export as one HTML file, with no script and no network access. */
import type { CodeBlock, ExportFormat, Fold, Message } from "./document.ts";
import { STYLESHEET } from "./stylesheet.ts";
import { isUnfitForParsing, PARSER_OPTIONS, SAFE_LINK } from "./untrusted-markdown.ts";

/** A second line of defense: the markup below has nothing that this would block. */
const CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
/** The renderer escapes `<` and `"` in text and attributes, so these patterns match only its own tags. */
const LINK_TAG = /<a href="([^"]*)"[^>]*>/g;
const IMAGE_TAG = /<img src="([^"]*)" alt="([^"]*)"[^>]*>/g;
const DIFF_LINE_TAGS: Record<string, string> = { "+": "ins", "-": "del", "@": "b" };

const escapeHtml = Bun.escapeHTML;

function renderLinkTag(escapedTarget: string): string {
  return SAFE_LINK.test(escapedTarget) ? `<a href="${escapedTarget}" rel="noopener noreferrer">` : "<a>";
}

function renderMarkdown(text: string): string {
  if (isUnfitForParsing(text)) return `<pre>${escapeHtml(text)}</pre>`;
  return Bun.markdown
    .html(text, { ...PARSER_OPTIONS, autolinks: true })
    .replace(LINK_TAG, (_, target) => renderLinkTag(target))
    .replace(IMAGE_TAG, (_, source, description) => `${renderLinkTag(source)}[image: ${description || "untitled"}]</a>`)
    .replaceAll("<br />\n", "<br>");
}

function renderCodeBlock({ language, text }: CodeBlock): string {
  // A parser drops one newline directly after `<pre>`.
  if (language !== "diff") return `<pre class="${language}">\n${escapeHtml(text)}</pre>`;
  const lines = text.split("\n").map((line) => {
    const tag = DIFF_LINE_TAGS[line.charAt(0)] ?? "span";
    return `<${tag}>${escapeHtml(line)}\n</${tag}>`;
  });
  return `<pre class="diff">${lines.join("")}</pre>`;
}

const renderTurnLink = (turn: number): string => `<a class="turn" href="#turn-${turn}">#${turn}</a>`;

function renderMessage({ turn, role, speaker, time, markdown }: Message, isContinued: boolean): string {
  const heading = isContinued ? "" : `<b>${escapeHtml(speaker)}</b> <time>${time}</time>`;
  return `<article id="turn-${turn}" class="${role}${isContinued ? " continued" : ""}"><header>${heading}${renderTurnLink(turn)}</header>
${renderMarkdown(markdown)}</article>\n`;
}

function renderFold({
  turns: [firstTurn = 0, ...otherTurns],
  name,
  subject,
  lineCounts,
  isFailed,
  blocks,
  markdown,
}: Fold): string {
  const summaryParts = [
    ...otherTurns.map((turn) => `<i id="turn-${turn}"></i>`),
    `<b>${escapeHtml(name)}</b><code>${escapeHtml(subject)}</code>`,
    lineCounts && `<span class="added">+${lineCounts.added}</span><span class="removed">−${lineCounts.removed}</span>`,
    isFailed && '<span class="removed">failed</span>',
    renderTurnLink(firstTurn),
  ];
  const body = markdown ? `<div>${renderMarkdown(markdown)}</div>` : blocks.map(renderCodeBlock).join("");
  return `<details id="turn-${firstTurn}"><summary>${summaryParts.filter(Boolean).join("")}</summary>${body}</details>\n`;
}

function renderHeader(title: string, facts: string[]): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeHtml(title)}</title>
<style>${STYLESHEET}</style>
</head>
<body>
<header><h1>${escapeHtml(title)}</h1><p>${escapeHtml(facts.join(" · "))}</p></header>
<main>
`;
}

export const HTML_FORMAT: ExportFormat = {
  renderHeader,
  renderMessage,
  renderFold,
  footer: "</main>\n</body>\n</html>\n",
};
