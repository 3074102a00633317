import { asText } from "../../lib/json.ts";

const SCHEME = /^(?:file|vscode-remote):\/\/[^/]*/;

/** Returns the path in an editor's workspace URI from any OS. A plain path is returned unchanged. */
export function parseFileUri(value: unknown): string | undefined {
  const uri = asText(value);
  if (!uri || !SCHEME.test(uri)) return uri;
  const path = uri
    .replace(SCHEME, "")
    .replace(/(?:%[0-9a-f]{2})+/gi, (escapes) => Buffer.from(escapes.replaceAll("%", ""), "hex").toString());
  return /^\/[a-z]:/i.test(path) ? path.slice(1).replaceAll("/", "\\") : asText(path);
}
