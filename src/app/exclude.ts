/** Adds and removes the rules in config.toml that keep whole projects out of hark. */

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Archive } from "../archive/manifest.ts";
import { recordExcludedMirrorSessions } from "../archive/mirrors.ts";
import { findPatternError, hasGlobSyntax, isAnchoredPath } from "../core/config.ts";
import { editConfig } from "../core/config-edit.ts";
import { addArrayEntry, removeArrayEntry } from "../core/config-syntax.ts";
import type { Environment } from "../core/environment.ts";
import { ExcludeRule } from "../core/exclude-rules.ts";
import { Exclusions, loadExclusions } from "../core/exclusions.ts";
import { createNotice, type Notice, NoticeError } from "../core/notice.ts";
import { getSessionKey } from "../core/session-key.ts";
import { FULL_REFRESH } from "../ingest/refresh.ts";
import { abbreviateHome } from "../lib/text.ts";
import { markPending } from "../maintenance/pending.ts";
import { purgeExcludedSessions, recordExcludedSessions, withExclusionLocks } from "../maintenance/purge.ts";
import { listQuarantinedIndexes } from "../maintenance/recovery.ts";
import type { IndexContext } from "../store/context.ts";
import { countSessions } from "../store/exclusions.ts";
import { listSessionSources } from "../store/sessions.ts";
import { finishPurge } from "./apply-exclusions.ts";
import type { AppContext } from "./context.ts";
import { type RefreshedIndex, refreshOpenIndex, withIndex } from "./with-index.ts";

/** What a new rule would delete. */
export interface ExcludePlan {
  pattern: string;
  sessionCount: number;
  /** Sessions whose transcripts are deleted, so that hark holds the only copy. */
  irrecoverableCount: number;
  notes: Notice[];
}

export interface ExcludeRequest {
  pattern: string;
  /** Called before anything is deleted, unless there is nothing to delete. Throws to cancel. */
  confirm(plan: ExcludePlan): void | Promise<void>;
}

/** Printed by `--json`: fields are added, never changed. */
export interface ExcludeReport {
  pattern: string;
  /** The number of sessions that were deleted from hark. */
  removed: number;
  /** The number of sessions that the rule keeps out, those included. */
  hidden: number;
  notes: Notice[];
}

/** Printed by `--json`: fields are added, never changed. */
export interface UnexcludeReport {
  pattern: string;
  /** The number of sessions that were added to the index. */
  restored: number;
  notes: Notice[];
}

/** Resolves a relative directory against the working directory. A relative glob stays, and matches at any depth. */
function createRuleFromInput({ cwd, home }: Environment, input: string): ExcludeRule {
  const isRelativeGlob = hasGlobSyntax(input) && !/^\.{1,2}[/\\]/.test(input) && !existsSync(resolve(cwd, input));
  const pattern = isAnchoredPath(input) || isRelativeGlob ? input : resolve(cwd, input);
  return new ExcludeRule(abbreviateHome(pattern.replace(/(?<=[^:])[/\\]+$/, ""), home.directory), home.directory);
}

function assertValidRule(rule: ExcludeRule, input: string): void {
  const reason = input.trim() === "" ? "is empty" : findPatternError(rule.pattern);
  if (reason) throw new NoticeError(createNotice("exclude.invalidPattern", { input, reason }));
  // A bare name is more likely meant as a project's name than as a directory that does not exist yet.
  if (!isAnchoredPath(input) && !hasGlobSyntax(input) && !existsSync(rule.expandedPattern)) {
    throw new NoticeError(createNotice("exclude.directoryMissing", { input, path: rule.expandedPattern }));
  }
}

function assertWritable({ store }: IndexContext): void {
  if (store.writeError) throw new Error(`the rules were not changed: ${store.writeError}`);
}

function planExclusion({ store, environment }: IndexContext, rule: ExcludeRule): ExcludePlan {
  const exclusions = new Exclusions([rule]);
  recordExcludedMirrorSessions(environment, exclusions);
  const isOnDiskByKey = new Map<string, boolean>();
  const addSession = (key: string, isOnDisk: boolean): void => {
    isOnDiskByKey.set(key, isOnDisk || isOnDiskByKey.get(key) === true);
  };
  for (const session of store.withSnapshot(() => recordExcludedSessions(store, exclusions))) {
    if (session.turnCount === 0) continue;
    const isOnDisk = listSessionSources(store, session.rowId).some(
      ({ path, isDeleted }) => !isDeleted && existsSync(path),
    );
    addSession(getSessionKey(session.harness, session), isOnDisk);
  }
  for (const { harness, path, rowKey, transcript } of new Archive(environment).iterateTranscriptManifests()) {
    for (const session of transcript.sessions) {
      if (!session.hasTurns || !exclusions.isExcluded(harness, session)) continue;
      addSession(getSessionKey(harness, session), rowKey === undefined && existsSync(path));
    }
  }
  return {
    pattern: rule.pattern,
    sessionCount: isOnDiskByKey.size,
    irrecoverableCount: [...isOnDiskByKey.values()].filter((isOnDisk) => !isOnDisk).length,
    notes: listQuarantinedIndexes(environment).map(({ path }) => createNotice("forget.quarantinedIndex", { path })),
  };
}

async function refreshFully(index: RefreshedIndex, { progress, onRefreshed }: AppContext): Promise<Notice[]> {
  await refreshOpenIndex(index, { ...FULL_REFRESH, progress });
  onRefreshed?.();
  return index.refreshResult.notes;
}

/** The rule is written before any transcript is read, so that on a first run its project is never indexed. */
export function excludeProjects(context: AppContext, request: ExcludeRequest): Promise<ExcludeReport> {
  const { environment } = context;
  const rule = createRuleFromInput(environment, request.pattern);
  assertValidRule(rule, request.pattern);
  return withIndex(environment, undefined, async (index) => {
    assertWritable(index);
    const plan = planExclusion(index, rule);
    if (plan.sessionCount > 0 || plan.notes.length > 0) await request.confirm(plan);
    const { collocatedRefs } = await withExclusionLocks(index, () => {
      if (!loadExclusions(environment).hasRule(rule.hash)) {
        editConfig(environment, (text) => addArrayEntry(text, "exclude", rule.pattern));
      }
      markPending(environment, "purging");
      return purgeExcludedSessions(index);
    });
    await finishPurge(index);
    const refreshNotes = await refreshFully(index, context);
    const hidden = loadExclusions(environment).ruleMatches.countByLabel().get(rule.hash) ?? 0;
    const notes = [...plan.notes, ...collocatedRefs.map((ref) => createNotice("forget.sharedArchiveFile", { ref }))];
    if (hidden === 0) notes.push(createNotice("exclude.noMatches", {}));
    return { pattern: rule.pattern, removed: plan.sessionCount, hidden, notes: [...notes, ...refreshNotes] };
  });
}

export function unexcludeProjects(context: AppContext, input: string): Promise<UnexcludeReport> {
  const { environment } = context;
  const inputRule = createRuleFromInput(environment, input);
  const findRuleIndex = (rules: ExcludeRule[]): number =>
    rules.findIndex(({ hash, pattern }) => hash === inputRule.hash || pattern === input);
  return withIndex(environment, undefined, async (index) => {
    assertWritable(index);
    const previousSessionCount = countSessions(index.store);
    await withExclusionLocks(index, () => {
      let { rules } = loadExclusions(environment);
      if (findRuleIndex(rules) < 0) {
        const patterns = rules.map(({ pattern }) => pattern);
        throw new NoticeError(createNotice("exclude.unknownRule", { input, patterns }));
      }
      // A file that was edited by hand may list the rule more than once.
      for (let ruleIndex = findRuleIndex(rules); ruleIndex >= 0; ruleIndex = findRuleIndex(rules)) {
        editConfig(environment, (text) => removeArrayEntry(text, "exclude", ruleIndex));
        rules = loadExclusions(environment).rules;
      }
    });
    const notes = await refreshFully(index, context);
    return { pattern: inputRule.pattern, restored: countSessions(index.store) - previousSessionCount, notes };
  });
}
