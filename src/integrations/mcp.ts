/** Registers hark's MCP server with the installed harnesses. */
import { existsSync } from "node:fs";
import type { Adapter, McpConfig } from "../adapters/types.ts";
import type { Home } from "../core/environment.ts";
import { hasMissingPath } from "../core/executable.ts";
import { createNotice } from "../core/notice.ts";
import { getErrorMessage } from "../lib/errors.ts";
import { asObject } from "../lib/json.ts";
import { removeJsonKey } from "../lib/json-edit.ts";
import { findProgram, runProgram } from "../lib/programs.ts";
import {
  isEmptyJsonObject,
  isStandaloneFile,
  removeSetting,
  SettingsEditError,
  updateSetting,
} from "../lib/settings-edit.ts";
import { getValueAtPath, readSettings } from "../lib/settings-file.ts";
import type { IntegrationContext } from "./change.ts";
import { formatHarnessLabels, listInstalledHarnesses } from "./harnesses.ts";
import { hasPlugin } from "./plugin.ts";
import { getJobEnvironment } from "./scheduler/job-environment.ts";
import { runStep, type StepResult } from "./step.ts";

const SERVER_NAME = "hark";
const SERVER_FLAG = "--mcp";
const ENV_PROGRAM = "/usr/bin/env";

/** The current state of one harness's MCP configuration. */
interface McpRegistration {
  adapter: Adapter;
  config: McpConfig;
  fileText: string;
  /** Whether a server named SERVER_NAME exists, and the argv that it runs. */
  hasEntry: boolean;
  serverArgv: string[];
}

const getEntryPath = ({ key }: McpConfig): string[] => [key, SERVER_NAME];

function readRegistration(adapter: Adapter, home: Home): McpRegistration | undefined {
  const config = adapter.integration?.getMcpConfig?.(home);
  if (!config) return undefined;
  // An entry is also reported in a commented file that hark would not edit.
  const { text, data } = readSettings({ file: config.file, allowsComments: true }, getEntryPath(config));
  const entry = getValueAtPath(data, getEntryPath(config));
  const { command = [], args = [] } = asObject(entry);
  const serverArgv = [command, args].flat().map(String);
  return { adapter, config, fileText: text, hasEntry: entry !== undefined, serverArgv };
}

function listRegistrations(home: Home): McpRegistration[] {
  return listInstalledHarnesses(home).flatMap((adapter) => readRegistration(adapter, home) ?? []);
}

function isHarkEntry({ serverArgv }: McpRegistration): boolean {
  return serverArgv.at(-1) === SERVER_FLAG;
}

function getNoticeParams({ adapter, config }: McpRegistration, { formatPath }: IntegrationContext) {
  return { harnessLabel: adapter.label, file: formatPath(config.file) };
}

/** Sets the entry's argv in the configuration file, or removes the entry if `serverArgv` is undefined. */
function editEntry(registration: McpRegistration, serverArgv: string[] | undefined, context: IntegrationContext): void {
  const { config, fileText } = registration;
  const { state } = context;
  const wasEmpty = state.preexistingEmptyFiles.includes(config.file);
  if (!serverArgv) {
    removeSetting(config, getEntryPath(config), !wasEmpty);
    return;
  }
  if (!wasEmpty && existsSync(config.file) && isEmptyJsonObject(fileText))
    state.preexistingEmptyFiles.push(config.file);
  updateSetting(config, getEntryPath(config), (entry) => ({ ...asObject(entry), ...config.buildEntry?.(serverArgv) }));
}

/** Like `editEntry`, but prefers the harness's own CLI. */
function writeEntry(
  registration: McpRegistration,
  serverArgv: string[] | undefined,
  context: IntegrationContext,
): void {
  const { home, formatPath } = context;
  const { cli, buildEntry, file } = registration.config;
  if (cli && (!buildEntry || findProgram(home, cli.getRemoveArgv(SERVER_NAME)[0]))) {
    if (registration.hasEntry) runProgram(home, cli.getRemoveArgv(SERVER_NAME));
    if (serverArgv) runProgram(home, cli.getAddArgv(SERVER_NAME, serverArgv));
    return;
  }
  try {
    editEntry(registration, serverArgv, context);
  } catch (error) {
    if (!(error instanceof SettingsEditError)) throw error;
    throw new Error(`${formatPath(file)} ${error.message}, so hark does not edit it`, { cause: error });
  }
}

/** Some harnesses start servers with an empty environment, and only `env` passes variables in all of them. */
function buildServerArgv({ environment, home, harkArgv }: IntegrationContext): string[] {
  const assignments = Object.entries(getJobEnvironment(environment)).map(([name, value]) => `${name}=${value}`);
  const envPrefix = assignments.length > 0 && home.platform !== "win32" ? [ENV_PROGRAM, ...assignments] : [];
  return [...envPrefix, ...harkArgv, SERVER_FLAG];
}

function unregisterServer(registration: McpRegistration, context: IntegrationContext): StepResult {
  const params = getNoticeParams(registration, context);
  return runStep("MCP", createNotice("mcp.removeFailed", params), () => {
    writeEntry(registration, undefined, context);
    return { outcome: "changed", notice: createNotice("mcp.removed", params) };
  });
}

function registerServer(registration: McpRegistration, serverArgv: string[], context: IntegrationContext): StepResult {
  const subject = "MCP";
  const params = getNoticeParams(registration, context);
  if (hasPlugin(registration.adapter, context.home)) {
    if (isHarkEntry(registration)) return unregisterServer(registration, context);
    return { subject, outcome: "skipped", notice: createNotice("plugin.supplies", params) };
  }
  if (Bun.deepEquals(registration.serverArgv, serverArgv)) {
    return { subject, outcome: "unchanged", notice: createNotice("mcp.upToDate", params) };
  }
  if (registration.hasEntry && !isHarkEntry(registration)) {
    return { subject, outcome: "skipped", notice: createNotice("mcp.nameConflict", params) };
  }
  try {
    writeEntry(registration, serverArgv, context);
    return { subject, outcome: "changed", notice: createNotice("mcp.registered", params) };
  } catch (error) {
    const notice = createNotice("mcp.registerFailed", { ...params, reason: getErrorMessage(error), serverArgv });
    return { subject, outcome: "blocked", notice };
  }
}

export function registerMcp(context: IntegrationContext): StepResult[] {
  const serverArgv = buildServerArgv(context);
  context.state.isMcpRegistered = true;
  const steps = listRegistrations(context.home).map((registration) =>
    registerServer(registration, serverArgv, context),
  );
  const unsupportedHarnesses = listInstalledHarnesses(context.home).filter(
    ({ integration }) => !integration?.getMcpConfig,
  );
  if (unsupportedHarnesses.length > 0) {
    const harnessLabels = formatHarnessLabels(unsupportedHarnesses);
    const notice = createNotice("mcp.manualSetup", { harnessLabels, serverArgv });
    steps.push({ subject: "MCP", outcome: "skipped", notice });
  }
  return steps;
}

/** Updates the entries whose executable no longer exists. */
export function updateMcpPaths(context: IntegrationContext): StepResult[] {
  return listRegistrations(context.home)
    .filter((registration) => isHarkEntry(registration) && hasMissingPath(registration.serverArgv))
    .map((registration) => {
      const params = getNoticeParams(registration, context);
      return runStep("MCP", createNotice("mcp.pathUpdateFailed", params), () => {
        const envPrefix = registration.serverArgv.filter((arg) => arg === ENV_PROGRAM || /^\w+=/.test(arg));
        writeEntry(registration, [...envPrefix, ...context.harkArgv, SERVER_FLAG], context);
        const undo = createNotice("setup.undoUninstall", {});
        return { outcome: "changed", notice: createNotice("mcp.pathUpdated", params), undo };
      });
    });
}

export function unregisterMcp(context: IntegrationContext): StepResult[] {
  context.state.isMcpRegistered = false;
  return listRegistrations(context.home)
    .filter(isHarkEntry)
    .map((registration) => unregisterServer(registration, context));
}

function repairShadowedFile(registration: McpRegistration, context: IntegrationContext): StepResult[] {
  const { adapter, config, fileText, serverArgv } = registration;
  if (!config.fallbackFile || !existsSync(config.fallbackFile) || !existsSync(config.file)) return [];
  const hasHarkEntry = isHarkEntry(registration);
  const params = { ...getNoticeParams(registration, context), shadowedFile: context.formatPath(config.fallbackFile) };
  const shadowedNotice = createNotice("mcp.fileShadowed", params);
  const hasUserSettings = !isEmptyJsonObject(hasHarkEntry ? removeJsonKey(fileText, getEntryPath(config)) : fileText);
  if (hasUserSettings) return hasHarkEntry ? [{ subject: "MCP", outcome: "blocked", notice: shadowedNotice }] : [];

  const removalStep = runStep("MCP", shadowedNotice, () => {
    // A link was made by the user, and `removeSetting` would only empty it.
    if (!isStandaloneFile(config.file)) return { outcome: "blocked", notice: shadowedNotice };
    removeSetting(config, getEntryPath(config), true);
    return { outcome: "changed", notice: createNotice("mcp.shadowingFileRemoved", params) };
  });
  if (removalStep.outcome !== "changed" || !hasHarkEntry) return [removalStep];
  const fallbackRegistration = readRegistration(adapter, context.home);
  return fallbackRegistration
    ? [removalStep, registerServer(fallbackRegistration, serverArgv, context)]
    : [removalStep];
}

/**
 * Deletes a configuration file that holds at most hark's entry and makes its harness ignore the user's fallback file.
 * The entry moves to the fallback file.
 */
export function repairShadowedSettings(context: IntegrationContext): StepResult[] {
  const { home } = context;
  return listInstalledHarnesses(home)
    .filter(({ integration }) => integration?.getMcpConfig?.(home).fallbackFile)
    .flatMap((adapter) => readRegistration(adapter, home) ?? [])
    .flatMap((registration) => repairShadowedFile(registration, context));
}
