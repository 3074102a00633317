/** What a tool consists of. Each file of `tools/` defines one, and `server.ts` lists them. */
import { z } from "zod";
import type { AppContext } from "../app/context.ts";
import type { OutputLimit } from "../render/budget.ts";
import type { RenderOptions } from "../render/options.ts";
import { findNearestName } from "../render/suggest.ts";

export interface ToolContext {
  app: AppContext;
  renderOptions: RenderOptions;
  /** The largest result that this client shows whole. */
  outputLimit: OutputLimit;
}

export interface Tool {
  name: string;
  description: string;
  inputSchema: z.ZodObject;
  /** `args` has passed `inputSchema`. No tool may reveal a secret. */
  run(context: ToolContext, args: unknown): Promise<string>;
}

/** Names that models send, from other tools or from hark's flags, by the argument that they mean. */
const SYNONYMS_BY_ARGUMENT: Record<string, string[]> = {
  query: ["q", "search", "text", "words", "keywords", "question", "pattern", "prompt"],
  ref: ["id", "session", "session_id", "sessionId", "target", "turn", "in"],
  in: ["ref", "id", "session", "session_id", "sessionId"],
  harness: ["provider", "source", "agent", "p"],
  limit: ["n", "k", "top_k", "count", "max", "max_results", "maxResults", "num_results"],
  project: ["cwd", "dir", "directory", "folder", "repo", "workspace"],
  file: ["path", "file_path"],
  role: ["user", "cmd", "tool", "type"],
  since: ["after", "from", "start", "start_date"],
  until: ["before", "to", "end", "end_date"],
  skip: ["offset"],
};

function formatUnknownArguments(unknownNames: string[], validNames: string[]): string {
  const messages = unknownNames.map((unknownName) => {
    const suggestion =
      validNames.find((name) => SYNONYMS_BY_ARGUMENT[name]?.includes(unknownName)) ??
      findNearestName(unknownName, validNames);
    return `unknown argument \`${unknownName}\`${suggestion ? `; use \`${suggestion}\`` : ""}`;
  });
  return `${messages.join(". ")}. The arguments are: ${validNames.join(", ")}`;
}

/** An unknown argument is rejected, so that a mistyped filter never widens a search unnoticed. */
export function defineTool<Shape extends z.ZodRawShape>(definition: {
  name: string;
  description: string;
  arguments: Shape;
  run(context: ToolContext, args: z.infer<z.ZodObject<Shape>>): Promise<string>;
}): Tool {
  const validNames = Object.keys(definition.arguments);
  const inputSchema = z.strictObject(definition.arguments, {
    error: (issue) => (issue.code === "unrecognized_keys" ? formatUnknownArguments(issue.keys, validNames) : undefined),
  });
  return { name: definition.name, description: definition.description, inputSchema, run: definition.run };
}
