/** Resolves the filters of a request to the sessions and roles that it reads. */

import { ALL_ADAPTERS, findAdapter } from "../adapters/registry.ts";
import type { Adapter } from "../adapters/types.ts";
import type { Annotations } from "../core/annotations.ts";
import { LOCAL_MACHINE } from "../core/machine.ts";
import { createNotice, NoticeError } from "../core/notice.ts";
import { DEFAULT_ROLES, ROLES, type Role } from "../core/turn.ts";
import { UsageError } from "../lib/errors.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import { countSessionsByMachine } from "../store/machines.ts";
import { PARTITIONS, type Partition } from "../store/schema.ts";
import { listRecentSessions, listSessionRows, listSubagentIds, type SessionFilter } from "../store/sessions.ts";
import { getPartitionForRole, getRoleCode } from "../store/turns/doc-table.ts";
import { findStarredSessionIds, getAnnotations } from "./annotations.ts";
import { findCallerSessions } from "./caller.ts";
import { parseTimeFilters } from "./dates.ts";
import { findProjectsHere, findProjectsMatching, findSessionsByFile } from "./path-filters.ts";
import { resolveRef } from "./refs.ts";

/** Unparsed user input: list items may contain commas, aliases and capitals. */
export interface Filters {
  roles?: string[];
  /** Only failed commands and their output. */
  failed?: boolean;
  harnesses?: string[];
  here?: boolean;
  project?: string;
  /** Each item is matched as `project` is. */
  notProjects?: string[];
  branch?: string;
  machine?: string;
  days?: number;
  since?: string;
  until?: string;
  file?: string;
  starred?: boolean;
  in?: string;
  thisSession?: boolean;
  includeSelf?: boolean;
  latest?: boolean;
}

export interface Scope {
  roles: readonly Role[];
  onlyFailed?: boolean;
  filter: SessionFilter;
  /** The names and notes that a search matches besides the titles. */
  annotations: Annotations;
  /** The calling session and its subagents, if they are excluded. */
  callerSessionIds: Set<number>;
  /** Whether the filters name one session, in which case its hits are not capped. */
  isSingleSession: boolean;
}

const COMMAND_ROLES: readonly Role[] = ["cmd", "tool"];

function splitList(values: string[]): string[] {
  return values.flatMap((value) => value.toLowerCase().split(/[\s,]+/)).filter(Boolean);
}

export function parseRoles({ roles = [], failed }: Filters): readonly Role[] {
  const selectedRoles = splitList(roles).map((name) => {
    const role = ROLES.find((candidate) => candidate === name);
    if (!role) throw new UsageError(`unknown role "${name}"; the roles are ${ROLES.join(", ")}`);
    return role;
  });
  if (!failed) return selectedRoles.length > 0 ? selectedRoles : DEFAULT_ROLES;
  const commandRoles = COMMAND_ROLES.filter((role) => selectedRoles.length === 0 || selectedRoles.includes(role));
  if (commandRoles.length === 0)
    throw new UsageError(`only the roles ${COMMAND_ROLES.join(" and ")} have failed turns`);
  return commandRoles;
}

export function hasTurnFilter({ roles = [], failed }: Filters): boolean {
  return failed === true || splitList(roles).length > 0;
}

export function listPartitionsForRoles(roles: readonly Role[]): Partition[] {
  return PARTITIONS.filter((partition) => roles.some((role) => getPartitionForRole(getRoleCode(role)) === partition));
}

/** Throws a usage error unless `name` is a harness's name or alias. */
export function resolveHarness(name: string): Adapter {
  const adapter = findAdapter(name);
  if (adapter) return adapter;
  throw new UsageError(
    `unknown harness "${name}"; the harnesses are ${ALL_ADAPTERS.map((each) => each.name).join(", ")}`,
  );
}

function parseHarnesses({ harnesses = [] }: Filters): string[] | undefined {
  const selectedNames = splitList(harnesses).flatMap((name) =>
    (name === "all" ? ALL_ADAPTERS : [resolveHarness(name)]).map((adapter) => adapter.name),
  );
  return selectedNames.length > 0 ? selectedNames : undefined;
}

/** Parses the filters that need no index. Call it before a refresh, so that invalid input is rejected immediately. */
export function parseFilters(filters: Filters): SessionFilter {
  parseRoles(filters);
  return { harnesses: parseHarnesses(filters), branch: filters.branch?.trim(), ...parseTimeFilters(filters) };
}

/** `name` may omit the `USER@` of a host. */
function resolveMachine(store: Store, name: string): string {
  const machines = [LOCAL_MACHINE, ...countSessionsByMachine(store).keys()];
  const expectedName = name.trim().toLowerCase();
  const machine =
    machines.find((candidate) => candidate.toLowerCase() === expectedName) ??
    machines.find((candidate) => candidate.toLowerCase().endsWith(`@${expectedName}`));
  if (!machine) throw new UsageError(`no session is from machine "${name}"; the machines are ${machines.join(", ")}`);
  return machine;
}

/** An undefined list imposes no restriction. Returns undefined if all of `lists` are undefined. */
function intersectDefined<Item>(lists: (Item[] | undefined)[]): Item[] | undefined {
  const sets = lists.filter((list) => list !== undefined).map((list) => new Set(list));
  return sets.length > 0 ? [...sets.reduce((a, b) => a.intersection(b))] : undefined;
}

function listSessionAndSubagents(store: Store, sessionId: number | undefined): number[] {
  const [row] = sessionId === undefined ? [] : listSessionRows(store, { ids: [sessionId] });
  return row ? [row.id, ...listSubagentIds(store, row.harness, row.nativeId)] : [];
}

/** Returns the newest session in scope, or its top-level parent if it is a subagent. */
export function findLatestSession(
  { store }: IndexContext,
  { filter, callerSessionIds }: Pick<Scope, "filter" | "callerSessionIds">,
): number | undefined {
  const parentIds = new Map(listRecentSessions(store, filter));
  let sessionId = parentIds.keys().find((id) => !callerSessionIds.has(id));
  // The depth is bounded, since parents may form a cycle.
  for (let depth = 0; sessionId !== undefined && parentIds.get(sessionId) && depth < parentIds.size; depth++) {
    sessionId = parentIds.get(sessionId) as number;
  }
  return sessionId;
}

export function resolveScope(context: IndexContext, filters: Filters): Scope {
  const { store } = context;
  const callerIds = findCallerSessions(context);
  if (filters.thisSession && callerIds.length === 0) throw new NoticeError(createNotice("sessions.callerUnknown", {}));
  const filter: SessionFilter = {
    ...parseFilters(filters),
    machine: filters.machine === undefined ? undefined : resolveMachine(store, filters.machine),
    projects: intersectDefined([
      filters.here ? findProjectsHere(context) : undefined,
      filters.project === undefined ? undefined : findProjectsMatching(context, filters.project),
    ]),
    excludedProjects: filters.notProjects?.flatMap((text) => findProjectsMatching(context, text)),
    ids: intersectDefined([
      filters.in === undefined ? undefined : listSessionAndSubagents(store, resolveRef(context, filters.in).id),
      filters.starred ? findStarredSessionIds(context) : undefined,
      filters.thisSession ? callerIds : undefined,
      filters.file === undefined ? undefined : findSessionsByFile(context, filters.file),
    ]),
  };
  const isSingleSession = filters.in !== undefined || filters.thisSession === true;
  const callerSessionIds = new Set(isSingleSession || filters.includeSelf ? [] : callerIds);
  if (filters.latest) {
    filter.ids = listSessionAndSubagents(store, findLatestSession(context, { filter, callerSessionIds }));
  }
  return {
    roles: parseRoles(filters),
    onlyFailed: filters.failed,
    filter,
    annotations: getAnnotations(context),
    callerSessionIds,
    isSingleSession,
  };
}
