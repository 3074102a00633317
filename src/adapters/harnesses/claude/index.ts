/** Claude Code: one JSONL file per session under `projects/`, and one per subagent. */
import { basename, dirname, join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig, createMcpCliCommands } from "../../formats/mcp-config.ts";
import { findPromptLog, walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { listSidecars, TRANSCRIPT_FILES } from "./sidecars.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");
const loadPromptLog = (): typeof import("./prompt-log.ts") => require("./prompt-log.ts");

const PROMPT_LOG_FILE = "history.jsonl";
const DEFAULT_RETENTION_DAYS = 30;

function getConfigDirectory(home: Home): string {
  return home.env.CLAUDE_CONFIG_DIR || join(home.directory, ".claude");
}

function getTranscriptDirectories(home: Home): string[] {
  const projectsDirectory = join(getConfigDirectory(home), "projects");
  // Some 1.0 releases kept everything under ~/.config.
  return home.env.CLAUDE_CONFIG_DIR
    ? [projectsDirectory]
    : [projectsDirectory, join(home.directory, ".config", "claude", "projects")];
}

function findSources(context: DiscoveryContext): Source[] {
  return getTranscriptDirectories(context).flatMap((directory) => [
    ...walkFiles(context, directory, TRANSCRIPT_FILES).map((path) => ({ path })),
    ...findPromptLog(join(dirname(directory), PROMPT_LOG_FILE)),
  ]);
}

const isPromptLogPath = (path: string): boolean => basename(path) === PROMPT_LOG_FILE;

export const claude: Adapter = {
  name: "claude",
  label: "Claude Code",
  aliases: ["claude-code"],
  version: 2,
  verification: { basis: "realRun", versions: "2.1.358, 2.0.50", notObserved: "`~/.config/claude`" },
  directoryNames: [".claude", "claude"],
  environmentVariables: ["CLAUDE_CONFIG_DIR"],
  transcripts: {
    getTranscriptDirectories,
    findSources,
    readSource: (request, sink) =>
      (isPromptLogPath(request.source.path) ? loadPromptLog().readPromptLog : loadRecords().readTranscript)(
        request,
        sink,
      ),
  },
  resume: {
    promptArgv: ["claude"],
    getResumeArgv: ({ id, parent, path }) => (isPromptLogPath(path) ? undefined : ["claude", "--resume", parent ?? id]),
  },
  caller: {
    sessionVariables: ["CLAUDE_CODE_SESSION_ID"],
    callerFlagVariable: "CLAUDECODE",
    overridingVariables: ["AMP_CURRENT_THREAD_ID"],
  },
  archive: { listSidecars: ({ path }) => listSidecars(path) },
  integration: {
    getInstallDirectory: getConfigDirectory,
    getMcpConfig: (home) => ({
      ...createJsonMcpConfig(join(home.env.CLAUDE_CONFIG_DIR || home.directory, ".claude.json"), { type: "stdio" }),
      cli: createMcpCliCommands("claude", "-s", "user"),
    }),
    listSlashCommandFiles: (home, name) => [
      join(getConfigDirectory(home), "skills", name, "SKILL.md"),
      join(getConfigDirectory(home), "commands", `${name}.md`),
    ],
    getSkillDirectories: (home) => [join(getConfigDirectory(home), "skills")],
    getRetention: (home) => ({
      file: join(getConfigDirectory(home), "settings.json"),
      key: ["cleanupPeriodDays"],
      // Never 0: old versions then write no transcripts, and new ones reject the whole settings file.
      keepForeverValue: 36500,
      alsoKeeps: "file snapshots, pastes, plans, uploads, debug logs and orphaned worktrees",
      getRetentionDays: (value) => (typeof value === "number" ? value : DEFAULT_RETENTION_DAYS),
    }),
  },
};
