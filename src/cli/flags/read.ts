import { ADAPTERS } from "../../adapters/registry.ts";
import type { Flag } from "./types.ts";

export const READ_FLAGS = {
  sessions: {
    help: "List recent sessions with their titles (the same as no query)",
    example: "--sessions -n 5",
  },
  open: {
    value: "REF[:N|:A-B]",
    acceptsLatest: true,
    action: true,
    help: "Read a session in brief, turn N with three turns each side, or turns A to B",
    example: "--open 7ec78a59:4",
  },
  full: { help: "With --open, --latest or --recap: cut nothing", example: "--open 7ec78a59:2-5 --full" },
  raw: {
    help: "With --open REF:N: that turn's text alone, unindented and uncut",
    example: "--open 7ec78a59:7 --raw",
  },
  latest: {
    help: "The newest session that passes the filters: read it, search it, or use it in place of a REF",
    example: "--recap --latest --project shop",
  },
  recap: {
    value: "REF",
    acceptsLatest: true,
    action: true,
    help: "A session's summary: the prompts, the plan, decisions, commits, and where it stopped",
    example: "--recap 7ec78a59",
  },
  export: {
    value: "REF",
    acceptsLatest: true,
    action: true,
    help: "Print a whole session as a document, with secrets masked",
    example: "--export 7ec78a59",
  },
  format: {
    value: "FORMAT",
    choices: ["markdown", "html"],
    choicesOnly: true,
    help: "With --export: markdown (the default), or html, which is one self-contained file",
    example: "--export 7ec78a59 --format html",
  },
  blame: {
    value: "PATH[:LINE|:A-B]",
    action: true,
    help: "The session that wrote these lines, with its edit, prompt and reason",
    example: "--blame src/db/migrate.ts:31",
  },
  commit: {
    value: "REV",
    action: true,
    help: "The sessions behind a commit of this repository, also after a rebase or squash",
    example: "--commit HEAD",
  },
  resume: {
    value: "REF",
    acceptsLatest: true,
    action: true,
    help: "Reopen a session in its harness and directory; in a pipe, print the command",
    example: "--resume 7ec78a59",
  },
  with: {
    value: "HARNESS",
    choices: ADAPTERS.map(({ name }) => name),
    help: "With --resume: continue in a new session of this harness, which reads the recap first",
    example: "--resume 7ec78a59 --with codex",
  },
} as const satisfies Record<string, Flag>;
