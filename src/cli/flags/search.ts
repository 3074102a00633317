import { OPTION_HELP } from "../../app/option-help.ts";
import type { Flag } from "./types.ts";

export const SEARCH_FLAGS = {
  query: {
    aliases: ["q", "search"],
    value: "TEXT",
    repeatSeparator: " ",
    help: "Query text; combines with bare words",
    example: '-q "drizzle migration"',
  },
  interactive: {
    aliases: ["i"],
    action: true,
    help: "Open the picker: search as you type, read, resume. For a person at a terminal, where bare hark does too",
    example: "-i migration",
  },
  context: {
    help: OPTION_HELP.context,
    example: "migration --context",
  },
  strict: {
    help: OPTION_HELP.strict,
    example: "drizzle migration --strict",
  },
  regex: { help: OPTION_HELP.regex, example: "--regex 'drizzle-?kit \\w+'" },
  semantic: {
    help: "Search by meaning as well as by words (needs --setup once)",
    example: "--semantic why did the schema change fail",
  },
} as const satisfies Record<string, Flag>;
