/** The export as GitHub Flavored Markdown. */
import type { ExportFormat, Fold, Message } from "./document.ts";
import { escapeMarkdown, renderCodeBlock, toSafeMarkdown } from "./markdown-serializer.ts";

function renderMessage({ turn, speaker, time, markdown }: Message, isContinued: boolean): string {
  const heading = isContinued
    ? `<sub>turn ${turn}</sub>`
    : `## ${escapeMarkdown(speaker)}\n\n<sub>turn ${turn} · ${time}</sub>`;
  return `${heading}\n\n${toSafeMarkdown(markdown)}\n\n`;
}

function renderFold({ name, subject, lineCounts, isFailed, blocks, markdown }: Fold): string {
  const summaryParts = [
    Bun.escapeHTML(name),
    subject && `<code>${Bun.escapeHTML(subject)}</code>`,
    lineCounts && `+${lineCounts.added} −${lineCounts.removed}`,
    isFailed && "(failed)",
  ];
  const bodyParts = blocks.map(({ text, language }) => renderCodeBlock(text, language));
  if (markdown) bodyParts.push(toSafeMarkdown(markdown));
  const summary = summaryParts.filter(Boolean).join(" ");
  if (bodyParts.length === 0) return `<p>${summary}</p>\n\n`;
  return `<details>\n<summary>${summary}</summary>\n\n${bodyParts.join("\n\n")}\n\n</details>\n\n`;
}

export const MARKDOWN_FORMAT: ExportFormat = {
  renderHeader: (title, facts) => `# ${escapeMarkdown(title)}\n\n${escapeMarkdown(facts.join(" · "))}\n\n`,
  renderMessage,
  renderFold,
  footer: "",
};
