/** TRAE CLI 2 (`traex`): a fork of Codex with the same files. */
import { basename, join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import type { Adapter } from "../../types.ts";
import { createRolloutStorage, PROMPT_LOG_FILE } from "../codex/storage.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");

const getCliDirectory = ({ env, directory }: Home): string =>
  env.TRAECLI_HOME || join(env.TRAE_HOME || join(directory, ".trae"), "cli");

export const trae: Adapter = {
  name: "trae",
  label: "TRAE CLI",
  aliases: ["trae-cli", "traex"],
  version: 1,
  verification: { basis: "otherReaders", versions: "0.200 to 0.210" },
  directoryNames: [".trae"],
  environmentVariables: ["TRAE_HOME", "TRAECLI_HOME"],
  ...createRolloutStorage(getCliDirectory, loadRecords),
  resume: {
    getResumeArgv: ({ id, parent, path }) =>
      basename(path) === PROMPT_LOG_FILE ? undefined : ["traex", "resume", parent ?? id],
  },
};
