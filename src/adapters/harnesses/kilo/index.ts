/** Kilo Code's CLI: a fork of opencode 1.x with the same storage. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { asObject } from "../../../lib/json.ts";
import { readOptionalJsonc } from "../../readers/config-files.ts";
import { getSharedSkillsDirectory, getXdgConfigHome } from "../../readers/directories.ts";
import type { Adapter, RetentionSetting } from "../../types.ts";
import { createOpencodeStorage } from "../opencode/index.ts";

const DEFAULT_RETENTION_DAYS = 30;
/** Kilo deep-merges these files in this order. */
const CONFIG_FILES = ["config.json", "kilo.json", "kilo.jsonc", "opencode.json", "opencode.jsonc"];

const getConfigDirectory = (home: Home): string => join(getXdgConfigHome(home), "kilo");

/** `file` is the last one that sets `retention.enabled`, since deletion can be turned off only there. */
function getRetention(home: Home): RetentionSetting {
  let file = join(getConfigDirectory(home), "kilo.json");
  let retentionDays = DEFAULT_RETENTION_DAYS;
  for (const name of CONFIG_FILES) {
    const path = join(getConfigDirectory(home), name);
    const { enabled, maxAgeDays } = asObject(readOptionalJsonc(path).retention);
    if (enabled !== undefined) file = path;
    if (typeof maxAgeDays === "number") retentionDays = maxAgeDays;
  }
  return {
    file,
    key: ["retention"],
    keepForeverValue: { enabled: false },
    getRetentionDays: (value) => (asObject(value).enabled === true ? retentionDays : Number.POSITIVE_INFINITY),
    allowsComments: true,
  };
}

const storage = createOpencodeStorage("kilo", "KILO_DB");

export const kilo: Adapter = {
  name: "kilo",
  label: "Kilo Code",
  aliases: ["kilocode", "kilo-code"],
  version: 2,
  verification: { basis: "realRun", versions: "CLI 7.7.9", notObserved: "The older JSON layout" },
  directoryNames: ["kilo"],
  environmentVariables: ["KILO_DB", "XDG_DATA_HOME", "XDG_CONFIG_HOME"],
  transcripts: storage.transcripts,
  resume: {
    promptArgv: ["kilo", "--prompt"],
    getResumeArgv: ({ id }) => ["kilo", "--session", id],
  },
  caller: { callerFlagVariable: "KILO" },
  archive: storage.archive,
  integration: {
    ...storage.integration,
    getSkillDirectories: (home) => [
      join(home.directory, ".kilo", "skills"),
      join(home.directory, ".kilocode", "skills"),
      join(getConfigDirectory(home), "skills"),
      getSharedSkillsDirectory(home),
    ],
    getRetention,
  },
};
