/** `--hooks`: registers hark with each installed harness that has hooks. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { getXdgConfigHome } from "../../adapters/readers/directories.ts";
import { findAdapter } from "../../adapters/registry.ts";
import type { Adapter } from "../../adapters/types.ts";
import type { Home } from "../../core/environment.ts";
import { hasMissingPath } from "../../core/executable.ts";
import { HOOK_HARNESSES, type HookHarness } from "../../core/hook-protocol.ts";
import { createNotice } from "../../core/notice.ts";
import { updateFile } from "../../lib/file-update.ts";
import type { IntegrationContext } from "../change.ts";
import { listInstalledHarnesses } from "../harnesses.ts";
import { hasPlugin } from "../plugin.ts";
import { getJobEnvironment } from "../scheduler/job-environment.ts";
import { runStep, type StepResult } from "../step.ts";
import type { HookLauncher } from "./handlers.ts";
import { renderHookScript, SCRIPT_HEADER, type ScriptHookHarness } from "./scripts.ts";
import { addSettingsHooks, type HookSettings, hasSettingsHooks, removeSettingsHooks } from "./settings-hooks.ts";

/** `--json` prints it: fields may be added, but never changed. */
export interface HookStatus {
  harness: HookHarness;
  /** `plugin` if hark's plugin supplies the hooks. */
  state: "on" | "off" | "plugin";
  file: string;
}

type HookTarget = { adapter: Adapter } & (HookSettings | { harness: ScriptHookHarness; file: string });

/** Relative to the harness's directory. */
const HOOK_FILES: Record<HookHarness, string> = {
  claude: "settings.json",
  codex: "hooks.json",
  gemini: "settings.json",
  copilot: "hooks/hark.json",
  cursor: "hooks.json",
  opencode: "plugins/hark.js",
  pi: "extensions/hark.js",
};

function getTarget(harness: HookHarness, home: Home): HookTarget {
  const adapter = findAdapter(harness) as Adapter;
  const directory =
    harness === "opencode" ? join(getXdgConfigHome(home), harness) : adapter.integration?.getInstallDirectory?.(home);
  return {
    adapter,
    harness,
    file: join(directory as string, HOOK_FILES[harness]),
    allowsComments: harness === "gemini",
  } as HookTarget;
}

const usesSettings = (target: HookTarget): target is HookTarget & HookSettings => !target.file.endsWith(".js");

function isRegistered(target: HookTarget): boolean {
  if (usesSettings(target)) return hasSettingsHooks(target);
  return existsSync(target.file) && readFileSync(target.file, "utf8").startsWith(SCRIPT_HEADER);
}

function listTargets(home: Home): HookTarget[] {
  const installedAdapters = listInstalledHarnesses(home);
  const targets = HOOK_HARNESSES.map((harness) => getTarget(harness, home));
  return targets.filter((target) => installedAdapters.includes(target.adapter) || isRegistered(target));
}

export function listHookStatuses(home: Home): HookStatus[] {
  return listTargets(home).map((target) => {
    const unregisteredState = hasPlugin(target.adapter, home) ? "plugin" : "off";
    return { harness: target.harness, state: isRegistered(target) ? "on" : unregisteredState, file: target.file };
  });
}

/** Returns whether the file changed. */
function writeHooks(target: HookTarget, launcher: HookLauncher, createdKeys: Set<string>): boolean {
  if (usesSettings(target)) return addSettingsHooks(target, launcher, createdKeys);
  const script = renderHookScript(target.harness, launcher);
  if (existsSync(target.file) && !isRegistered(target)) throw new Error("is not hark's file");
  const isChanged = !existsSync(target.file) || readFileSync(target.file, "utf8") !== script;
  updateFile(target.file, () => script);
  return isChanged;
}

/** Runs `edit` as a step, and records the keys that it creates or removes. */
function runHookStep(
  target: HookTarget,
  { state, formatPath }: IntegrationContext,
  edit: (createdKeys: Set<string>, params: { harnessLabel: string; file: string }) => Omit<StepResult, "subject">,
): StepResult {
  const params = { harnessLabel: target.adapter.label, file: formatPath(target.file) };
  return runStep("hooks", createNotice("hooks.editFailed", params), () => {
    const createdKeys = new Set(state.createdHookKeys);
    const result = edit(createdKeys, params);
    state.createdHookKeys = [...createdKeys];
    return result;
  });
}

function registerTarget(target: HookTarget, context: IntegrationContext): StepResult {
  const { environment, home, harkArgv, state } = context;
  const variables = Object.entries(getJobEnvironment(environment)).filter(([name]) => name.startsWith("HARK_"));
  const launcher = { harkArgv, variables: Object.fromEntries(variables), isWindows: home.platform === "win32" };
  state.hookArgv = harkArgv;
  return runHookStep(target, context, (createdKeys, params) => {
    const needsTrust = target.harness === "codex";
    return writeHooks(target, launcher, createdKeys)
      ? { outcome: "changed", notice: createNotice("hooks.registered", { ...params, needsTrust }) }
      : { outcome: "unchanged", notice: createNotice("hooks.upToDate", { ...params, needsTrust }) };
  });
}

function unregisterTarget(target: HookTarget, context: IntegrationContext): StepResult {
  return runHookStep(target, context, (createdKeys, params) => {
    if (usesSettings(target)) removeSettingsHooks(target, createdKeys);
    else updateFile(target.file, () => undefined);
    return { outcome: "changed", notice: createNotice("hooks.removed", params) };
  });
}

/** Removes the handlers that would run in addition to the plugin's. */
export function removeDuplicateHooks(context: IntegrationContext): StepResult[] {
  return listTargets(context.home)
    .filter((target) => hasPlugin(target.adapter, context.home) && isRegistered(target))
    .map((target) => unregisterTarget(target, context));
}

function createPluginStep({ adapter }: HookTarget): StepResult {
  return {
    subject: "hooks",
    outcome: "skipped",
    notice: createNotice("plugin.supplies", { harnessLabel: adapter.label }),
  };
}

export function registerHooks(context: IntegrationContext): StepResult[] {
  const steps = listTargets(context.home).map((target) =>
    hasPlugin(target.adapter, context.home) ? createPluginStep(target) : registerTarget(target, context),
  );
  return [...removeDuplicateHooks(context), ...steps];
}

export function unregisterHooks(context: IntegrationContext): StepResult[] {
  context.state.hookArgv = undefined;
  return listTargets(context.home).flatMap((target) => [
    ...(isRegistered(target) ? [unregisterTarget(target, context)] : []),
    ...(hasPlugin(target.adapter, context.home) ? [createPluginStep(target)] : []),
  ]);
}

/** Points the registered hooks at this hark if their executable no longer exists. */
export function updateHookPaths(context: IntegrationContext): StepResult[] {
  if (!hasMissingPath(context.state.hookArgv ?? [])) return [];
  return listTargets(context.home)
    .filter(isRegistered)
    .map((target) => registerTarget(target, context));
}
