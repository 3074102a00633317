import { z } from "zod";
import { withSessionExport } from "../../app/export.ts";
import { takeFittingPrefix } from "../../render/budget.ts";
import { renderExport } from "../../render/export/index.ts";
import { renderNotes } from "../../render/text.ts";
import { REF_HELP } from "../arguments.ts";
import { defineTool } from "../tool.ts";

/** Returns at least `minChars` characters of the document after the first `skip`, or all that remain. */
async function readDocumentRange(
  chunks: AsyncIterable<{ text: string }>,
  skip: number,
  minChars: number,
): Promise<string> {
  let range = "";
  let offset = 0;
  for await (const { text } of chunks) {
    range += text.slice(Math.max(0, skip - offset));
    offset += text.length;
    if (range.length >= minChars) break;
  }
  return range;
}

export const EXPORT_TOOL = defineTool({
  name: "export",
  description: "A whole session as a Markdown or HTML document, in pages, for sharing. To read one, use open or recap.",
  arguments: {
    ref: z.string().describe(REF_HELP),
    format: z.enum(["markdown", "html"]).optional().describe("Default: markdown"),
    skip: z.int().nonnegative().optional().describe("Characters of the document to skip, for a later page"),
  },
  run({ app, renderOptions, outputLimit: { maxSize, measureText } }, { ref, format, skip = 0 }) {
    return withSessionExport(app, { ref }, async (sessionExport) => {
      const noteLines = renderNotes(sessionExport.notes, renderOptions).map((line) => `${line}\n`);
      const range = await readDocumentRange(renderExport(sessionExport, format ?? "markdown"), skip, maxSize + 1);
      const formatPage = (text: string): string => {
        const nextCall = JSON.stringify({ ref: sessionExport.session.ref, format, skip: skip + text.length });
        return noteLines.join("") + text + (text.length < range.length ? `\n→ the rest: export ${nextCall}\n` : "");
      };
      return formatPage(takeFittingPrefix(range, maxSize, (prefix) => measureText(formatPage(prefix))));
    });
  },
});
