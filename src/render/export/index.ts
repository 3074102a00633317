/** A session as a document, piece by piece, so that it is never held in memory. */
import type { SessionExport } from "../../app/export.ts";
import { ALL_CONTROL_CHARACTERS } from "../../lib/sanitize.ts";
import { type ExportChunk, renderDocument } from "./document.ts";
import { HTML_FORMAT } from "./html.ts";
import { MARKDOWN_FORMAT } from "./markdown.ts";

const FORMATS = { markdown: MARKDOWN_FORMAT, html: HTML_FORMAT };

export type ExportFormatName = keyof typeof FORMATS;

/** Stored turns have no control characters, but parsing their Markdown decodes references such as `&#27;`. */
export async function* renderExport(
  sessionExport: SessionExport,
  format: ExportFormatName,
): AsyncGenerator<ExportChunk> {
  for await (const chunk of renderDocument(sessionExport, FORMATS[format])) {
    yield { ...chunk, text: chunk.text.replace(ALL_CONTROL_CHARACTERS, " ") };
  }
}
