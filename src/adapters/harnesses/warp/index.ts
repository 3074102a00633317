/** Warp's Agent Mode: conversations as protobuf, in the database that holds all of the terminal's state. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { getMacApplicationSupport, getWindowsLocalAppData } from "../../readers/directories.ts";
import { createDatabaseSupport, findDatabaseSource } from "../../readers/sqlite.ts";
import type { Adapter } from "../../types.ts";

const loadDatabase = (): typeof import("./database.ts") => require("./database.ts");

function listDataDirectories(home: Home): string[] {
  const stateHome = home.env.XDG_STATE_HOME || join(home.directory, ".local", "state");
  const groupContainer = join(home.directory, "Library", "Group Containers", "2BBY89MBSN.dev.warp");
  const macDirectories = [
    getMacApplicationSupport({ ...home, directory: groupContainer }),
    getMacApplicationSupport(home),
  ];
  return [
    join(stateHome, "warp-terminal"),
    ...macDirectories.flatMap((directory) =>
      ["Stable", "Preview"].map((name) => join(directory, `dev.warp.Warp-${name}`)),
    ),
    join(stateHome, "warp-terminal-preview"),
    join(getWindowsLocalAppData(home), "warp", "Warp", "data"),
  ];
}

export const warp: Adapter = {
  name: "warp",
  label: "Warp",
  version: 1,
  verification: { basis: "sourceCode", versions: "protobuf schema of 2026-12" },
  environmentVariables: ["XDG_STATE_HOME", "LOCALAPPDATA"],
  transcripts: {
    getTranscriptDirectories: listDataDirectories,
    findSources: (discovery) =>
      listDataDirectories(discovery).flatMap((directory) => findDatabaseSource(join(directory, "warp.sqlite"))),
    ...createDatabaseSupport(() => loadDatabase().warpDatabaseFormat),
  },
  resume: { getResumeArgv: () => undefined },
  statusNote: "Warp keeps only its newest 200 conversations, and has no setting for that limit.",
};
