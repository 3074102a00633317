/** Installs, updates and removes the skill and the `/find` command. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { ADAPTERS } from "../../adapters/registry.ts";
import type { Adapter } from "../../adapters/types.ts";
import type { Home } from "../../core/environment.ts";
import { createNotice, type Notice } from "../../core/notice.ts";
import { SKILL_ID } from "../../core/self-invocation.ts";
import { resolveRealPath } from "../../lib/fs.ts";
import type { IntegrationContext } from "../change.ts";
import { formatHarnessLabels, listInstalledHarnesses } from "../harnesses.ts";
import type { SkillKind } from "../notices.ts";
import { hasPlugin } from "../plugin.ts";
import { runStep, type StepResult } from "../step.ts";
import { chooseSkillDirectories } from "./directories.ts";
import { isUnmodified, removeSkill, writeSkill } from "./skill-file.ts";
import { FIND_COMMAND_ID, renderFindCommand, renderSkill } from "./skill-texts.ts";

const getSkillPath = (directory: string): string => join(directory, SKILL_ID, "SKILL.md");
const hasSkill = (directory: string): boolean => existsSync(getSkillPath(directory));

/** Returns real paths, since one skill directory is often a symbolic link to another. */
function listSkillDirectories({ integration }: Adapter, home: Home): string[] {
  return [...new Set(integration?.getSkillDirectories?.(home).map(resolveRealPath))];
}

function runWriteStep(
  kind: SkillKind,
  path: string,
  text: string,
  adapters: Adapter[],
  { formatPath }: IntegrationContext,
): StepResult {
  const params = { kind, directory: formatPath(dirname(path)), harnessLabels: formatHarnessLabels(adapters) };
  return runStep(kind, createNotice("skill.writeFailed", params), () => {
    const action = writeSkill(path, text);
    if (action === "upToDate") return { outcome: "unchanged", notice: createNotice("skill.upToDate", params) };
    if (action === "userModified") return { outcome: "skipped", notice: createNotice("skill.userModified", params) };
    const notice = createNotice("skill.written", { ...params, action });
    return { outcome: "changed", notice, undo: createNotice("skill.undo", {}) };
  });
}

function runRemoveStep(kind: SkillKind, path: string, { formatPath }: IntegrationContext, notice?: Notice): StepResult {
  return runStep(kind, createNotice("skill.removeFailed", { file: formatPath(path) }), () => {
    removeSkill(path);
    const directory = formatPath(dirname(path));
    return { outcome: "changed", notice: notice ?? createNotice("skill.removed", { directory }) };
  });
}

/** Whether hark installed the skill in `directory` and the user has not edited it. */
function isMovable(directory: string, { state }: IntegrationContext): boolean {
  return state.skillDirectories.includes(directory) && isUnmodified(getSkillPath(directory));
}

function selectTargetDirectories(searchPaths: string[][], context: IntegrationContext): string[] {
  const { state, isExplicit } = context;
  const candidates = [...new Set(searchPaths.flat())];
  const fixedDirectories = candidates.filter((directory) => hasSkill(directory) && !isMovable(directory, context));
  const wasRemovedByUser = (directory: string): boolean =>
    !hasSkill(directory) && (state.isUninstalled === true || state.skillDirectories.includes(directory));
  // A removed skill still counts as covering its harnesses, or it would be reinstalled in their next directory.
  const declinedDirectories = isExplicit ? [] : candidates.filter(wasRemovedByUser);
  const directories = chooseSkillDirectories(searchPaths, [...fixedDirectories, ...declinedDirectories]);
  return directories.filter((directory) => !declinedDirectories.includes(directory));
}

/** Removes hark's skill from each other directory whose harnesses all find it in `targetDirectories` or in the plugin. */
function removeDuplicateSkills(
  searchPaths: string[][],
  pluginDirectories: string[],
  targetDirectories: string[],
  context: IntegrationContext,
): StepResult[] {
  const { state, formatPath } = context;
  const isCovered = (searchPath: string[]): boolean =>
    searchPath.some((directory) => targetDirectories.includes(directory) && hasSkill(directory));
  const steps: StepResult[] = [];
  for (const directory of new Set([...searchPaths.flat(), ...pluginDirectories])) {
    if (targetDirectories.includes(directory) || !isMovable(directory, context)) continue;
    if (!searchPaths.filter((searchPath) => searchPath.includes(directory)).every(isCovered)) continue;
    const path = getSkillPath(directory);
    const notice = createNotice("skill.duplicateRemoved", { directory: formatPath(dirname(path)) });
    steps.push(runRemoveStep("skill card", path, context, notice));
    state.skillDirectories = state.skillDirectories.filter((recorded) => recorded !== directory);
  }
  return steps;
}

export function installSkills(context: IntegrationContext): StepResult[] {
  const { home, state, harkArgv } = context;
  const pluginAdapters = listInstalledHarnesses(home).filter((adapter) => hasPlugin(adapter, home));
  const adapters = listInstalledHarnesses(home).filter((adapter) => !pluginAdapters.includes(adapter));
  const searchPaths = adapters.map((adapter) => listSkillDirectories(adapter, home));
  const targetDirectories = selectTargetDirectories(searchPaths, context);
  const steps: StepResult[] = [];
  for (const directory of targetDirectories) {
    const readers = adapters.filter((_, index) => searchPaths[index]?.includes(directory));
    const hadSkill = hasSkill(directory);
    steps.push(runWriteStep("skill card", getSkillPath(directory), renderSkill(harkArgv), readers, context));
    const wasInstalled = !hadSkill && hasSkill(directory);
    if (wasInstalled && !state.skillDirectories.includes(directory)) state.skillDirectories.push(directory);
  }
  for (const { label: harnessLabel } of pluginAdapters) {
    steps.push({
      subject: "skill card",
      outcome: "skipped",
      notice: createNotice("plugin.supplies", { harnessLabel }),
    });
  }
  const pluginDirectories = pluginAdapters.flatMap((adapter) => listSkillDirectories(adapter, home));
  return [...steps, ...removeDuplicateSkills(searchPaths, pluginDirectories, targetDirectories, context)];
}

function installHarnessFindCommand(adapter: Adapter, context: IntegrationContext): StepResult | undefined {
  const { home, harkArgv, isExplicit, formatPath } = context;
  const [skillPath, ...commandPaths] = adapter.integration?.listSlashCommandFiles?.(home, FIND_COMMAND_ID) ?? [];
  if (!skillPath) return undefined;
  const isInstalled = isUnmodified(skillPath);
  if (hasPlugin(adapter, home)) return isInstalled ? runRemoveStep("/find", skillPath, context) : undefined;
  if (!isExplicit && !isInstalled) return undefined;
  // A skill overrides a command with the same name.
  const conflictingFile = commandPaths.find((path) => existsSync(path));
  if (!conflictingFile) return runWriteStep("/find", skillPath, renderFindCommand(harkArgv), [adapter], context);
  const file = formatPath(conflictingFile);
  if (!isInstalled)
    return { subject: "/find", outcome: "skipped", notice: createNotice("skill.nameConflict", { file }) };
  const notice = createNotice("skill.shadowingRemoved", {
    directory: formatPath(dirname(skillPath)),
    shadowedFile: file,
  });
  return runRemoveStep("/find", skillPath, context, notice);
}

/** Automatic setup only updates or removes a `/find` that an explicit setup installed. */
export function installFindCommand(context: IntegrationContext): StepResult[] {
  return listInstalledHarnesses(context.home).flatMap((adapter) => installHarnessFindCommand(adapter, context) ?? []);
}

export function removeSkills(context: IntegrationContext): StepResult[] {
  const { home, state, formatPath } = context;
  const harnessDirectories = ADAPTERS.flatMap((adapter) => listSkillDirectories(adapter, home));
  const skillPaths = [...new Set([...state.skillDirectories, ...harnessDirectories])]
    .filter(hasSkill)
    .map(getSkillPath);
  state.skillDirectories = [];
  const steps = skillPaths.map((path): StepResult => {
    if (isUnmodified(path)) return runRemoveStep("skill card", path, context);
    const notice = createNotice("skill.editedFileKept", { file: formatPath(path) });
    return { subject: "skill card", outcome: "skipped", notice };
  });
  for (const { integration } of ADAPTERS) {
    const findPath = integration?.listSlashCommandFiles?.(home, FIND_COMMAND_ID)[0];
    if (findPath && isUnmodified(findPath)) steps.push(runRemoveStep("/find", findPath, context));
  }
  return steps;
}
