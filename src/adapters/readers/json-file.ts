/** Reads a source that is a single JSON object, which its harness rewrites on every change. */
import { asObject, type JsonObject, readJson } from "../../lib/json.ts";
import { createForwardingSink } from "../formats/sinks.ts";
import type { Sink, Source, SourceReader } from "../types.ts";

/** The reader returns no cursor, so every read parses the whole file. */
export function createJsonFileReader(
  parseDocument: (document: JsonObject, sink: Sink, source: Source) => void,
): SourceReader {
  return async ({ source }, target) => {
    let hasSession = false;
    const sink = createForwardingSink(target, () => {
      hasSession = true;
    });
    parseDocument(asObject(readJson(source.path)), sink, source);
    if (!hasSession) sink.reportProblem("unknown format: no session found in the JSON document");
  };
}
