/** Converts flag values to the parameters of the use cases. */
import type { SessionSelector } from "../app/session-selector.ts";
import { ROLES } from "../core/turn.ts";
import { UsageError } from "../lib/errors.ts";
import { type Filters, parseFilters } from "../sessions/scope.ts";
import type { FlagValues } from "./flags/index.ts";

export function parseLimit(input: string | undefined): number | undefined {
  if (input === undefined) return undefined;
  // Thousands separators are accepted: 1,000 and 1_000.
  const limit = Number(input.trim().replace(/[,_](?=\d{3}\b)/g, ""));
  if (limit > 0 && Number.isInteger(limit)) return limit;
  throw new UsageError(`-n takes a whole number above 0, not "${input.trim()}"`);
}

function parseDays(input: string | undefined): number | undefined {
  if (input === undefined) return undefined;
  const days = Number(input.trim().replace(/\s*d(?:ays?)?$/i, ""));
  if (days > 0 && Number.isFinite(days)) return days;
  throw new UsageError(`--days takes a number above 0, not "${input.trim()}"`);
}

export function buildFilters(flags: FlagValues): Filters {
  const roles: string[] = (["user", "cmd", "tool"] as const).filter((role) => flags[role]);
  if (flags.everything) roles.push(...ROLES);
  if (flags.role) roles.push(flags.role);
  return {
    roles,
    failed: flags.failed,
    harnesses: flags.provider ? [flags.provider] : [],
    here: flags.here,
    project: flags.project,
    notProjects: flags["not-project"]?.split("\n").filter((text) => text.trim()),
    branch: flags.branch,
    machine: flags.machine,
    days: parseDays(flags.days),
    since: flags.since,
    until: flags.until,
    file: flags.file,
    starred: flags.starred,
    in: flags.in,
    thisSession: flags["this-session"],
    includeSelf: flags["include-self"],
    latest: flags.latest,
  };
}

/** `ref` is the value of a flag that accepts `--latest` in its place. */
export function buildSessionSelector(ref: string | undefined, flags: FlagValues): SessionSelector {
  const filters = buildFilters(flags);
  parseFilters(filters);
  return { ref: ref || undefined, filters };
}
