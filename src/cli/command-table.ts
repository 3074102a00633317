/**
 * One row for each command. A new action needs a row here, its flags in `flags/`, and a file in `commands/` that
 * exports `runCommand`. Only the search is loaded eagerly, so that it pays for none of the others.
 */
import * as searchModule from "./commands/search.ts";
import type { CommandContext } from "./context.ts";
import { FILTER_FLAGS } from "./flags/filters.ts";
import { type ActionName, type FlagName, listFlagNames } from "./flags/index.ts";
import { OUTPUT_FLAGS } from "./flags/output.ts";
import { ROLE_FLAGS } from "./flags/roles.ts";
import { SEARCH_FLAGS } from "./flags/search.ts";
import { SUMMARY_FLAGS } from "./flags/summary.ts";

export interface Command {
  /**
   * The flags that have an effect; any other is a usage error. An action whose flag has `acceptsLatest` also takes
   * `--latest` and the session filters in place of its REF. A command runs in the demo only if it lists "demo".
   */
  flags: readonly FlagName[];
  /** Whether it reads `CommandContext.words`. */
  acceptsWords?: boolean;
  /** Whether skills, retention and the daily job are set up afterwards. */
  autoSetup?: boolean;
  /** Whether text that is longer than the screen goes to the pager. */
  usesPager?: boolean;
  /** `runCommand` returns the exit code. */
  load(): Promise<{ runCommand(context: CommandContext): Promise<number> }>;
}

export type CommandName = ActionName | "search";

export const FILTERS = listFlagNames(FILTER_FLAGS);
const ROLES = listFlagNames(ROLE_FLAGS);
/** For a command that finishes its work before it prints its report, as `--wait` asks. */
const REPORT: FlagName[] = ["json", "wait"];
/** For a command that refreshes the index and then reads it. */
const INDEX_READER: FlagName[] = [...REPORT, "reindex", "demo"];
const BLAME_COMMAND: Command = {
  flags: [...REPORT, "reindex", "all", "reveal", "exit-code"],
  autoSetup: true,
  usesPager: true,
  load: () => import("./commands/blame.ts"),
};

const ANNOTATE: Command = { flags: [...REPORT, "reveal"], load: () => import("./commands/annotate.ts") };

export const COMMANDS: Record<CommandName, Command> = {
  search: {
    flags: [
      ...[SEARCH_FLAGS, ROLE_FLAGS, FILTER_FLAGS, OUTPUT_FLAGS, SUMMARY_FLAGS].flatMap((group) => listFlagNames(group)),
      ...INDEX_READER,
      "sessions",
      "latest",
    ],
    acceptsWords: true,
    autoSetup: true,
    usesPager: true,
    load: async () => searchModule,
  },
  interactive: {
    flags: [...FILTERS, ...ROLES, "query", "strict", "regex", "semantic", "newest", "reveal", "demo"],
    acceptsWords: true,
    autoSetup: true,
    load: () => import("./commands/interactive.ts"),
  },
  open: {
    flags: [...INDEX_READER, ...ROLES, "full", "raw", "limit", "all", "reveal", "exit-code"],
    autoSetup: true,
    usesPager: true,
    load: () => import("./commands/open.ts"),
  },
  recap: {
    flags: [...INDEX_READER, "full", "reveal"],
    autoSetup: true,
    usesPager: true,
    load: () => import("./commands/recap.ts"),
  },
  resume: {
    flags: [...REPORT, "reindex", "reveal", "with"],
    acceptsWords: true,
    load: () => import("./commands/resume.ts"),
  },
  digest: {
    flags: [...INDEX_READER, ...FILTERS, "latest", "limit", "all", "reveal"],
    autoSetup: true,
    usesPager: true,
    load: () => import("./commands/digest.ts"),
  },
  stats: {
    flags: [...INDEX_READER, ...FILTERS, "latest", "all"],
    autoSetup: true,
    usesPager: true,
    load: () => import("./commands/stats.ts"),
  },
  export: {
    flags: [...INDEX_READER, "user", "cmd", "tool", "role", "format", "reveal"],
    autoSetup: true,
    usesPager: true,
    load: () => import("./commands/export.ts"),
  },
  blame: BLAME_COMMAND,
  commit: BLAME_COMMAND,
  rename: { ...ANNOTATE, acceptsWords: true },
  note: { ...ANNOTATE, acceptsWords: true },
  star: ANNOTATE,
  unstar: ANNOTATE,
  maintain: { flags: [...REPORT, "reindex"], autoSetup: true, load: () => import("./commands/maintain.ts") },
  restore: { flags: REPORT, load: () => import("./commands/restore.ts") },
  verify: { flags: REPORT, load: () => import("./commands/verify.ts") },
  forget: { flags: [...REPORT, "yes"], load: () => import("./commands/forget.ts") },
  unforget: { flags: REPORT, load: () => import("./commands/unforget.ts") },
  exclude: { flags: [...REPORT, "yes"], load: () => import("./commands/exclude.ts") },
  unexclude: { flags: REPORT, load: () => import("./commands/unexclude.ts") },
  import: { flags: REPORT, acceptsWords: true, load: () => import("./commands/import.ts") },
  sync: { flags: REPORT, autoSetup: true, load: () => import("./commands/sync.ts") },
  daily: { flags: REPORT, load: () => import("./commands/daily.ts") },
  where: { flags: INDEX_READER, usesPager: true, load: () => import("./commands/where.ts") },
  setup: { flags: ["json", "ollama"], load: () => import("./commands/setup.ts") },
  uninstall: { flags: REPORT, load: () => import("./commands/uninstall.ts") },
  skill: { flags: ["json"], acceptsWords: true, load: () => import("./commands/skill.ts") },
  hooks: { flags: REPORT, load: () => import("./commands/hooks.ts") },
  hook: { flags: [], load: () => import("./commands/hook.ts") },
  mcp: { flags: [], load: () => import("./commands/mcp.ts") },
  completions: { flags: [], load: () => import("./commands/completions.ts") },
  h: { flags: [], load: () => import("./commands/help.ts") },
  help: { flags: [], usesPager: true, load: () => import("./commands/help.ts") },
  version: { flags: [], load: () => import("./commands/version.ts") },
};
