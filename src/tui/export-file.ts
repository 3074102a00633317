/** The file that Ctrl+E writes. */
import { open, rm } from "node:fs/promises";
import { resolve } from "node:path";
import { type ExportRequest, openSessionExport } from "../app/export.ts";
import type { RefreshedIndex } from "../app/with-index.ts";
import { expandHome } from "../core/environment.ts";
import { renderExport } from "../render/export/index.ts";

/** Writes HTML if the extension of `input` says so, and otherwise Markdown. Throws if the file exists. */
export async function writeExportFile(index: RefreshedIndex, request: ExportRequest, input: string): Promise<void> {
  const { cwd, home } = index.environment;
  const path = resolve(cwd, expandHome(input, home.directory));
  const chunks = renderExport(openSessionExport(index, request), /\.html?$/i.test(path) ? "html" : "markdown");
  await using file = await open(path, "wx");
  try {
    for await (const { text } of chunks) await file.appendFile(text);
  } catch (error) {
    await rm(path);
    throw error;
  }
}
