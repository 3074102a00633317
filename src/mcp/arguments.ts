/** Arguments that several tools share. */
import { z } from "zod";
import { ALL_ADAPTERS } from "../adapters/registry.ts";
import { OPTION_HELP } from "../app/option-help.ts";
import type { Filters } from "../sessions/scope.ts";

export function defineString(description: string): z.ZodOptional<z.ZodString> {
  return z.string().optional().describe(description);
}

export function defineBoolean(description: string): z.ZodOptional<z.ZodBoolean> {
  return z.boolean().optional().describe(description);
}

export function defineLimit(description: string): z.ZodOptional<z.ZodInt> {
  return z.int().positive().optional().describe(description);
}

export const REF_HELP = "A session's ref, as search and sessions print it";

export const FILTER_ARGUMENTS = {
  harness: defineString(`Only these, separated by commas: ${ALL_ADAPTERS.map(({ name }) => name).join(", ")}`),
  here: defineBoolean("Sessions started in the server's working directory or below it"),
  project: defineString(OPTION_HELP.project),
  not_project: defineString(OPTION_HELP.notProject),
  branch: defineString(OPTION_HELP.branch),
  machine: defineString(OPTION_HELP.machine),
  days: z.number().positive().optional().describe(OPTION_HELP.days),
  since: defineString(OPTION_HELP.since),
  until: defineString(OPTION_HELP.until),
  file: defineString(OPTION_HELP.file),
  starred: defineBoolean(OPTION_HELP.starred),
  include_self: defineBoolean(OPTION_HELP.includeSelf),
};

/** Some models fill in every argument, with "" for those that they do not mean. */
export const trimOptionalText = (value: string | undefined): string | undefined => value?.trim() || undefined;

export function buildFilters(args: z.infer<z.ZodObject<typeof FILTER_ARGUMENTS>>): Filters {
  return {
    harnesses: [args.harness ?? ""],
    here: args.here,
    project: trimOptionalText(args.project),
    notProjects: args.not_project?.trim() ? [args.not_project] : undefined,
    branch: trimOptionalText(args.branch),
    machine: trimOptionalText(args.machine),
    days: args.days,
    since: trimOptionalText(args.since),
    until: trimOptionalText(args.until),
    file: trimOptionalText(args.file),
    starred: args.starred,
    includeSelf: args.include_self,
  };
}
