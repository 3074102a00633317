/** Codex CLI: one rollout file per session, or more after a rewind, and one file with all titles. */
import { basename, join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createMcpCliCommands } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import type { Adapter } from "../../types.ts";
import { ARCHIVED_DIRECTORY, createRolloutStorage, PROMPT_LOG_FILE } from "./storage.ts";

const loadReaders = (): typeof import("./readers.ts") => require("./readers.ts");

function getConfigDirectory(home: Home): string {
  return home.env.CODEX_HOME || join(home.directory, ".codex");
}

export const codex: Adapter = {
  name: "codex",
  label: "Codex CLI",
  aliases: ["codex-cli"],
  version: 2,
  verification: { basis: "realRun", versions: "0.177.4, 0.98.0, 0.20.0" },
  directoryNames: [".codex"],
  environmentVariables: ["CODEX_HOME"],
  ...createRolloutStorage(getConfigDirectory, loadReaders),
  resume: {
    promptArgv: ["codex"],
    getResumeArgv({ id, parent, path }) {
      if (path.endsWith(".json") || basename(path) === PROMPT_LOG_FILE) return undefined;
      const threadId = parent ?? id;
      if (!path.includes(sep + ARCHIVED_DIRECTORY + sep)) return ["codex", "resume", threadId];
      // Codex refuses an archived session. The ID comes from a transcript, so it is validated before it enters a script.
      return /^[\w-]+$/.test(threadId)
        ? ["sh", "-c", `codex unarchive ${threadId} && codex resume ${threadId}`]
        : undefined;
    },
  },
  caller: { sessionVariables: ["CODEX_THREAD_ID", "CODEX_SESSION_ID"] },
  integration: {
    getInstallDirectory: getConfigDirectory,
    getMcpConfig: (home) => ({
      file: join(getConfigDirectory(home), "config.toml"),
      key: "mcp_servers",
      cli: createMcpCliCommands("codex"),
    }),
    getSkillDirectories: (home) => [join(getConfigDirectory(home), "skills"), getSharedSkillsDirectory(home)],
  },
};
