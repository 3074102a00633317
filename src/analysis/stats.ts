/** Counts sessions, prompts and commands from the doc table alone, so that no turn is decompressed. */
import type { Notice } from "../core/notice.ts";
import { formatLocalDate, formatUtcTime, getCalendarRange } from "../lib/time.ts";
import { listCallerNotices } from "../sessions/list.ts";
import { type Filters, resolveScope } from "../sessions/scope.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import { CONVERSATION } from "../store/schema.ts";
import { getMaxSessionId, listSessionGroups, type SessionFilter, type SessionGroup } from "../store/sessions.ts";
import { DocTable, getRoleCode, unpackRoleCode, unpackSessionId } from "../store/turns/doc-table.ts";
import { PAGE_LENGTH } from "../store/turns/paged-array.ts";
import { packDocAddress } from "../store/turns/turn-table.ts";
import { findCopiedDocs } from "./fork-copies.ts";

/** A subagent adds its commands, but is no session, and its prompts are not the person's. */
export interface Counts {
  sessions: number;
  subagents: number;
  prompts: number;
  commands: number;
}

/** `--json` prints it: fields may be added, but never changed. */
export interface Stats {
  total: Counts;
  /** The times of the first and the last prompt, in UTC. */
  start: string | null;
  end: string | null;
  /** In descending order of prompts. */
  harnesses: (Counts & { harness: string })[];
  projects: (Counts & { project: string | null })[];
  /** Every week from `start` to `end`, by the local date of its Monday. */
  weeks: { week: string; prompts: number }[];
  /** The 24 hours of the day, in local time. */
  hours: { hour: number; prompts: number }[];
  notes: Notice[];
}

/** The arrays of counts are indexed by session ID, and cover the turns within the time range. */
interface TurnCounts {
  turnCounts: Uint32Array;
  promptCounts: Uint32Array;
  commandCounts: Uint32Array;
  /** Seconds since the epoch, in ascending order. */
  promptTimes: Uint32Array;
}

const USER = getRoleCode("user");
const CMD = getRoleCode("cmd");
/** Every time zone's offset is a multiple of this, so all times in one such interval have the same local hour. */
const QUARTER_HOUR_SECONDS = 900;

function countTurns(store: Store, filter: SessionFilter, groups: SessionGroup[]): TurnCounts {
  const createCounts = (): Uint32Array => new Uint32Array(getMaxSessionId(store) + 1);
  const [turnCounts, promptCounts, commandCounts] = [createCounts(), createCounts(), createCounts()];
  const isTopLevel = createCounts();
  for (const { isSubagent, ids } of groups) {
    for (const id of isSubagent ? [] : ids) isTopLevel[id] = 1;
  }
  const copiedDocs = findCopiedDocs(store, filter);
  const hasCopies = copiedDocs.size > 0;
  const minSeconds = Math.floor((filter.since ?? 0) / 1000);
  const maxSeconds = (filter.until ?? Infinity) / 1000;
  const docTable = new DocTable(store, CONVERSATION);
  const promptTimes: number[] = [];
  for (let firstDocId = 0; firstDocId < docTable.count; firstDocId += PAGE_LENGTH) {
    const { metadata, seconds } = docTable.getPage(firstDocId);
    for (let offset = 0; offset < metadata.length; offset++) {
      const time = seconds[offset] as number;
      if (time < minSeconds || time > maxSeconds) continue;
      if (hasCopies && copiedDocs.has(packDocAddress(CONVERSATION, firstDocId + offset))) continue;
      const sessionId = unpackSessionId(metadata[offset] as number);
      const roleCode = unpackRoleCode(metadata[offset] as number);
      (turnCounts[sessionId] as number)++;
      if (roleCode === CMD) (commandCounts[sessionId] as number)++;
      if (roleCode !== USER || !isTopLevel[sessionId]) continue;
      (promptCounts[sessionId] as number)++;
      promptTimes.push(time);
    }
  }
  return { turnCounts, promptCounts, commandCounts, promptTimes: Uint32Array.from(promptTimes).sort() };
}

function countByWeek(promptTimes: Uint32Array): Stats["weeks"] {
  const weeks: Stats["weeks"] = [];
  let weekStart = 1000 * (promptTimes[0] ?? 0);
  for (let index = 0; index < promptTimes.length; ) {
    const { start, end } = getCalendarRange(weekStart, "week");
    const firstIndex = index;
    while (index < promptTimes.length && 1000 * (promptTimes[index] as number) <= end) index++;
    weeks.push({ week: formatLocalDate(start), prompts: index - firstIndex });
    weekStart = end + 1;
  }
  return weeks;
}

function countByHour(promptTimes: Uint32Array): Stats["hours"] {
  const counts = new Uint32Array(24);
  let intervalEnd = 0;
  let hour = 0;
  for (let index = 0; index < promptTimes.length; index++) {
    const time = promptTimes[index] as number;
    if (time >= intervalEnd) {
      hour = new Date(1000 * time).getHours();
      intervalEnd = time - (time % QUARTER_HOUR_SECONDS) + QUARTER_HOUR_SECONDS;
    }
    (counts[hour] as number)++;
  }
  return Array.from(counts, (prompts, index) => ({ hour: index, prompts }));
}

function sumCounts(groups: Counts[]): Counts {
  const sumCounts = (key: keyof Counts): number => groups.reduce((total, counts) => total + counts[key], 0);
  return {
    sessions: sumCounts("sessions"),
    subagents: sumCounts("subagents"),
    prompts: sumCounts("prompts"),
    commands: sumCounts("commands"),
  };
}

function countGroup(
  { isSubagent, ids }: SessionGroup,
  { turnCounts, promptCounts, commandCounts }: TurnCounts,
): Counts {
  const counts = { sessions: 0, subagents: 0, prompts: 0, commands: 0 };
  for (const id of ids) {
    if (turnCounts[id] === 0) continue;
    counts[isSubagent ? "subagents" : "sessions"]++;
    counts.prompts += promptCounts[id] as number;
    counts.commands += commandCounts[id] as number;
  }
  return counts;
}

export function buildStats(context: IndexContext, filters: Filters): Stats {
  const { filter, callerSessionIds } = resolveScope(context, filters);
  const groups = listSessionGroups(context.store, filter);
  let callerCount = 0;
  for (const group of callerSessionIds.size > 0 ? groups : []) {
    const otherIds = group.ids.filter((id) => !callerSessionIds.has(id));
    callerCount += group.ids.length - otherIds.length;
    group.ids = otherIds;
  }
  const turnCounts = countTurns(context.store, filter, groups);
  const countedGroups = groups
    .map((group) => ({ harness: group.harness, project: group.project, ...countGroup(group, turnCounts) }))
    .filter(({ sessions, subagents }) => sessions + subagents > 0);
  const sumBy = <Key extends "harness" | "project">(key: Key) =>
    Array.from(
      Map.groupBy(countedGroups, (group) => group[key]),
      ([name, members]) => ({ name, counts: sumCounts(members) }),
    ).sort((a, b) => b.counts.prompts - a.counts.prompts);
  const { promptTimes } = turnCounts;
  const formatSeconds = (time: number | undefined): string | null => (time ? formatUtcTime(1000 * time) : null);
  return {
    total: sumCounts(countedGroups),
    start: formatSeconds(promptTimes[0]),
    end: formatSeconds(promptTimes.at(-1)),
    harnesses: sumBy("harness").map(({ name, counts }) => ({ harness: name, ...counts })),
    projects: sumBy("project").map(({ name, counts }) => ({ project: name, ...counts })),
    weeks: countByWeek(promptTimes),
    hours: countByHour(promptTimes),
    notes: listCallerNotices(callerCount),
  };
}
