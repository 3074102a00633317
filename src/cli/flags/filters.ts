import { ALL_ADAPTERS } from "../../adapters/registry.ts";
import { OPTION_HELP } from "../../app/option-help.ts";
import type { Flag } from "./types.ts";

export const FILTER_FLAGS = {
  provider: {
    aliases: ["p", "source"],
    value: "A[,B]",
    choices: ALL_ADAPTERS.map(({ name }) => name),
    repeatSeparator: ",",
    help: "Only these harnesses; each also has a flag of its own",
    example: "migration -p claude,codex",
  },
  here: { help: "Sessions started in this directory or below it", example: "migration --here" },
  project: {
    value: "TEXT",
    help: OPTION_HELP.project,
    example: "migration --project shop",
  },
  "not-project": {
    value: "TEXT",
    repeatSeparator: "\n",
    help: `${OPTION_HELP.notProject}; may be repeated`,
    example: "migration --not-project blog",
  },
  branch: {
    value: "NAME",
    help: OPTION_HELP.branch,
    example: "migration --branch main",
  },
  machine: { value: "NAME", choices: ["local"], help: OPTION_HELP.machine, example: "migration --machine local" },
  days: {
    value: "N",
    help: OPTION_HELP.days,
    example: "migration --days 30",
  },
  since: {
    value: "WHEN",
    help: OPTION_HELP.since,
    example: "migration --since 2w",
  },
  until: {
    value: "WHEN",
    help: OPTION_HELP.until,
    example: "migration --until yesterday",
  },
  in: {
    value: "REF",
    help: OPTION_HELP.in,
    example: "migration --in 7ec78a59",
  },
  "this-session": {
    help: OPTION_HELP.thisSession,
    example: "migration --this-session",
  },
  "include-self": {
    help: OPTION_HELP.includeSelf,
    example: "migration --include-self",
  },
  starred: { help: OPTION_HELP.starred, example: "--starred" },
  file: {
    value: "PATH",
    help: OPTION_HELP.file,
    example: "--file src/db/migrate.ts",
  },
} as const satisfies Record<string, Flag>;
