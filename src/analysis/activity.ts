/** What one session did on each day of a time range. */
import type { Mask } from "../core/secrets.ts";
import { formatUtcTime, getCalendarRange, type TimeRange } from "../lib/time.ts";
import { readWorkLog, type WorkLog } from "../sessions/work-log.ts";
import { listCommands } from "../store/commands.ts";
import type { Store } from "../store/database.ts";
import { listFileChanges } from "../store/files.ts";
import type { DocAddress, TurnNumber } from "../store/ids.ts";
import { CONVERSATION } from "../store/schema.ts";
import type { SessionRow } from "../store/sessions.ts";
import { type DocTables, SessionReader } from "../store/turns/session-reader.ts";
import { unpackPartition } from "../store/turns/turn-table.ts";

/** `--json` prints it: fields may be added, but never changed. */
export interface Activity extends WorkLog {
  /** The times of the first and the last turn, in UTC. */
  start: string;
  end: string;
  prompt_count: number;
  /** The changed files, in the order of their first change. */
  files: string[];
}

export interface ActivityOptions {
  store: Store;
  docTables: DocTables;
  range: TimeRange;
  /** Turns to skip. */
  copiedDocs: Set<DocAddress>;
  mask: Mask;
  /** See `readWorkLog`. */
  shaCount?: number;
}

/** `start` and `end` are the times of the day's first and last turn. */
interface ActiveDay extends TimeRange {
  promptCount: number;
}

/** Returns the local days with a turn within `range`, from the doc table alone. */
function listActiveDays(reader: SessionReader, { range, copiedDocs }: ActivityOptions): ActiveDay[] {
  const daysByStart = new Map<number, ActiveDay>();
  // Turn times are stored in whole seconds.
  const minTime = 1000 * Math.floor(range.start / 1000);
  const { turnCount } = reader;
  let dayRange: TimeRange = { start: 0, end: -1 };
  let day: ActiveDay = { ...dayRange, promptCount: 0 };
  for (let turn = 1; turn <= turnCount; turn++) {
    const docAddress = reader.getDocAddress(turn);
    // Tool output lies between conversation turns, unless it ends the session, so its pages need not be loaded.
    if ((unpackPartition(docAddress) !== CONVERSATION && turn < turnCount) || copiedDocs.has(docAddress)) continue;
    const time = reader.getTime(turn);
    if (time < minTime || time > range.end) continue;
    if (time < dayRange.start || time > dayRange.end) {
      dayRange = getCalendarRange(time, "day");
      day = daysByStart.getOrInsert(dayRange.start, { start: time, end: time, promptCount: 0 });
    }
    if (time < day.start) day.start = time;
    if (time > day.end) day.end = time;
    if (reader.getRole(turn) === "user") day.promptCount++;
  }
  return [...daysByStart.values()];
}

/** Returns one activity for each local day on which the session has a turn within the range. */
export function readDailyActivities(row: SessionRow, options: ActivityOptions): Activity[] {
  const { store, docTables, copiedDocs, mask, shaCount } = options;
  const reader = new SessionReader(store, row.id, docTables);
  const commands = listCommands(store, row.id);
  const changes = listFileChanges(store, row.id);
  return listActiveDays(reader, options).map(({ start, end, promptCount }) => {
    const isOnDay = ({ turn }: { turn: TurnNumber }): boolean => {
      const time = reader.getTime(turn);
      return time >= start && time <= end && !copiedDocs.has(reader.getDocAddress(turn));
    };
    const paths = new Set(changes.filter(isOnDay).map(({ path }) => path));
    return {
      start: formatUtcTime(start),
      end: formatUtcTime(end),
      // A subagent's prompts are written by its parent.
      prompt_count: row.parent ? 0 : promptCount,
      files: Array.from(paths, (path) => mask(path)),
      ...readWorkLog(reader, commands.filter(isOnDay), mask, shaCount),
    };
  });
}

/** `activities` must not be empty. The test result is that of the last one that has any. */
export function mergeActivities(activities: Activity[]): Activity {
  const sortedActivities = activities.toSorted((a, b) => Date.parse(a.end) - Date.parse(b.end));
  return {
    start: activities.map(({ start }) => start).sort()[0] as string,
    end: (sortedActivities.at(-1) as Activity).end,
    prompt_count: activities.reduce((sum, activity) => sum + activity.prompt_count, 0),
    files: [...new Set(sortedActivities.flatMap(({ files }) => files))],
    commits: sortedActivities.flatMap(({ commits }) => commits),
    pull_requests: sortedActivities.flatMap((activity) => activity.pull_requests),
    last_test: sortedActivities.findLast((activity) => activity.last_test)?.last_test ?? null,
  };
}
