import { getCommitBlame, getFileBlame } from "../../app/blame.ts";
import { UsageError } from "../../lib/errors.ts";
import { renderCommitBlame, renderFileBlame } from "../../render/blame.ts";
import { defineString, trimOptionalText } from "../arguments.ts";
import { defineTool } from "../tool.ts";

export const BLAME_TOOL = defineTool({
  name: "blame",
  description:
    "Find why code exists: the session that wrote some lines or made a commit, with its edit, the user's prompt and " +
    "the agent's reason. Pass either file or commit.",
  arguments: {
    file: defineString("PATH:LINE, PATH:A-B, or PATH for every line; absolute, or relative to the working directory"),
    commit: defineString("A revision of the working directory's git repository"),
  },
  async run({ app, renderOptions, outputLimit }, args) {
    const file = trimOptionalText(args.file);
    const commit = trimOptionalText(args.commit);
    const formatBlame = (target: string): string => `blame ${JSON.stringify({ file: target })}`;
    const options = { ...renderOptions, limit: outputLimit, formatBlame };
    if (file && !commit) return renderFileBlame(await getFileBlame(app, file), options);
    if (commit && !file) return renderCommitBlame(await getCommitBlame(app, commit), options);
    throw new UsageError("pass exactly one of `file` and `commit`");
  },
});
