/** Decides which sessions and titles must not be stored. Every writer of the index and of the archive asks here. */
import { dirname, join } from "node:path";
import { logDebug } from "../lib/log.ts";
import { readConfig } from "./config.ts";
import type { Environment } from "./environment.ts";
import { ExcludeRule, listEnclosingDirectories } from "./exclude-rules.ts";
import { hashKey, LabeledHashSet } from "./labeled-hash-set.ts";
import type { SessionInfo } from "./session.ts";
import { getSessionKey } from "./session-key.ts";

export type ExcludableSession = Pick<SessionInfo, "id" | "identity" | "parent" | "project">;

/** Where a session's turns are. Another session's file may hold a title that names one of them. */
export interface TurnLocations {
  sourcePaths: string[];
  /** Keys that are not from a native turn ID are ignored. */
  turnKeys: number[];
}

/** The set that records the session, and the forgotten ref or the rule hash that it is recorded under. */
interface ExclusionCause {
  hashSet: LabeledHashSet;
  label: string;
}

export function hashSession(harness: string, session: Pick<SessionInfo, "id" | "identity">): string {
  return hashKey(getSessionKey(harness, session));
}

export class Exclusions {
  /** The sessions removed by `--forget`, each labeled with the ref that was forgotten. */
  readonly tombstones: LabeledHashSet;
  /** The sessions that a rule has matched, each labeled with the rule's hash. Most records do not name the project. */
  readonly ruleMatches: LabeledHashSet;
  /** The turn keys of forgotten sessions, and the transcript directories of those that a rule has matched. */
  readonly titleFilters: LabeledHashSet;
  private readonly rulesByProject = new Map<string, ExcludeRule | undefined>();

  /** Without `dataDirectory`, the sets start empty and are not saved. */
  constructor(
    readonly rules: ExcludeRule[],
    dataDirectory?: string,
  ) {
    this.tombstones = new LabeledHashSet(dataDirectory && join(dataDirectory, "forgotten"));
    this.ruleMatches = new LabeledHashSet(dataDirectory && join(dataDirectory, "excluded"));
    this.titleFilters = new LabeledHashSet(dataDirectory && join(dataDirectory, "excluded-titles"));
  }

  get isEmpty(): boolean {
    return this.rules.length === 0 && this.tombstones.size === 0;
  }

  /** Whether the session, or the session that spawned it, is forgotten or matches a rule. */
  isExcluded(harness: string, session: ExcludableSession): boolean {
    return this.findCause(harness, session) !== undefined;
  }

  /**
   * Whether the session is only in a prompt log that names no project, so that any rule may cover it. It is skipped but
   * not recorded, since its transcript may be restored and name a project that is not excluded.
   */
  isUnattributable({ isPromptLog, project }: Pick<SessionInfo, "isPromptLog" | "project">): boolean {
    return this.rules.length > 0 && isPromptLog === true && !project;
  }

  /** Whether a title in the file at `sourcePath`, for the turn with `turnKey`, describes an excluded session. */
  isTitleExcluded(turnKey: number, sourcePath: string): boolean {
    if (this.isEmpty) return false;
    return this.titleFilters.getLabel(hashKey(`${turnKey}`)) !== undefined || this.isInExcludedDirectory(sourcePath);
  }

  /** Whether `sourcePath` is beside a transcript that a rule has matched. */
  isInExcludedDirectory(sourcePath: string): boolean {
    return this.rules.length > 0 && this.hasRule(this.titleFilters.getLabel(hashKey(dirname(sourcePath))));
  }

  hasRule(ruleHash: string | undefined): boolean {
    return this.rules.some(({ hash }) => hash === ruleHash);
  }

  /**
   * Call on skipping or removing an excluded session: a later read may not report its project or parent, and its
   * subagents are found through its hash. Returns whether it was not recorded yet.
   */
  recordExcluded(harness: string, session: ExcludableSession, locations?: TurnLocations): boolean {
    const cause = this.findCause(harness, session);
    if (!cause) return false;
    const { hashSet, label } = cause;
    const hash = hashSession(harness, session);
    const isNew = hashSet.getLabel(hash) !== label;
    try {
      hashSet.addHashes([hash], label);
      if (locations) this.recordTitleFilters(cause, locations);
    } catch (error) {
      // Where these files cannot be written, neither can the index or the archive.
      logDebug("cannot record an excluded session", error);
    }
    return isNew;
  }

  /** A rule can cover millions of turns, and their titles are in the same project directory as their transcripts. */
  private recordTitleFilters({ hashSet, label }: ExclusionCause, { sourcePaths, turnKeys }: TurnLocations): void {
    const keys = hashSet === this.tombstones ? turnKeys.filter((key) => key > 0).map(String) : sourcePaths.map(dirname);
    if (keys.length > 0) this.titleFilters.addHashes(keys.map(hashKey), label);
  }

  private findCause(harness: string, session: ExcludableSession): ExclusionCause | undefined {
    if (this.isEmpty) return undefined;
    const hashes = [hashSession(harness, session)];
    if (session.parent) hashes.push(hashSession(harness, { id: session.parent }));
    for (const hash of hashes) {
      const label = this.tombstones.getLabel(hash);
      if (label !== undefined) return { hashSet: this.tombstones, label };
    }
    if (this.rules.length === 0) return undefined;
    const recordedRuleHash = hashes.map((hash) => this.ruleMatches.getLabel(hash)).find((label) => this.hasRule(label));
    const ruleHash = recordedRuleHash ?? (session.project && this.findRule(session.project)?.hash);
    return ruleHash ? { hashSet: this.ruleMatches, label: ruleHash } : undefined;
  }

  private findRule(project: string): ExcludeRule | undefined {
    if (!this.rulesByProject.has(project)) {
      const directories = listEnclosingDirectories(project);
      this.rulesByProject.set(
        project,
        this.rules.find((rule) => rule.matchesAny(directories)),
      );
    }
    return this.rulesByProject.get(project);
  }
}

export const NO_EXCLUSIONS = new Exclusions([]);

/** Reads the current state from disk. Call it after acquiring the lock that guards the write. */
export function loadExclusions({ configPath, dataDirectory, home }: Environment): Exclusions {
  const rules = (readConfig(configPath)?.exclude ?? []).map((pattern) => new ExcludeRule(pattern, home.directory));
  return new Exclusions(rules, dataDirectory);
}
