/** The flag table, one file a group. Parsing, `--help`, completions and docs/flags.md are all derived from it. */
import { ALL_ADAPTERS } from "../../adapters/registry.ts";
import { ANNOTATION_FLAGS } from "./annotations.ts";
import { FILTER_FLAGS } from "./filters.ts";
import { OUTPUT_FLAGS } from "./output.ts";
import { READ_FLAGS } from "./read.ts";
import { REPORT_FLAGS } from "./reports.ts";
import { ROLE_FLAGS } from "./roles.ts";
import { SEARCH_FLAGS } from "./search.ts";
import { SETUP_FLAGS } from "./setup.ts";
import { STORAGE_FLAGS } from "./storage.ts";
import { SUMMARY_FLAGS } from "./summary.ts";
import type { Flag } from "./types.ts";

/** By heading, in the order of the manual. */
export const FLAG_GROUPS = {
  Search: SEARCH_FLAGS,
  "Where in a session": ROLE_FLAGS,
  "Which sessions": FILTER_FLAGS,
  Output: OUTPUT_FLAGS,
  Read: READ_FLAGS,
  Report: REPORT_FLAGS,
  Annotate: ANNOTATION_FLAGS,
  Summarise: SUMMARY_FLAGS,
  Keep: STORAGE_FLAGS,
  "Set up": SETUP_FLAGS,
};

type FlagGroup = (typeof FLAG_GROUPS)[keyof typeof FLAG_GROUPS];
type ListKeys<Group> = Group extends unknown ? keyof Group : never;
export type FlagName = ListKeys<FlagGroup>;
type FlagRow<Name extends FlagName> = Extract<FlagGroup, Record<Name, unknown>>[Name];

export type ActionName = { [Name in FlagName]: FlagRow<Name> extends { action: true } ? Name : never }[FlagName];
/** A flag that accepts `--latest` has the value "" when its REF is omitted. */
export type FlagValues = { [Name in FlagName]?: FlagRow<Name> extends { value: string } ? string : boolean };

export const FLAGS: Record<FlagName, Flag> = Object.assign({}, ...Object.values(FLAG_GROUPS));

export function listFlagNames(group: FlagGroup | typeof FLAGS = FLAGS): FlagName[] {
  return Object.keys(group) as FlagName[];
}

export const isFlagName = (name: string): name is FlagName => Object.hasOwn(FLAGS, name);

export const addDashes = (name: string): string => (name.length === 1 ? `-${name}` : `--${name}`);

/** Every spelling of a flag, its own name first. */
export function listFlagSpellings(name: FlagName): string[] {
  return [name, ...(FLAGS[name].aliases ?? [])].map(addDashes);
}

/** `--claude` and the like. Each is short for `--provider` with that name. */
export function listHarnessFlags(): string[] {
  return ALL_ADAPTERS.flatMap(({ name, aliases = [] }) => [name, ...aliases]).map((name) => `--${name}`);
}
