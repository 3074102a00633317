/** OmO: pi's session format in more directories, some of them inside projects. */
import { existsSync } from "node:fs";
import { basename, join, sep } from "node:path";
import { listWithAncestors } from "../../readers/ancestors.ts";
import { listSubdirectories } from "../../readers/session-directories.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import {
  deduplicateDirectories,
  findSessionFiles,
  listOmoAgentDirectories,
  listOmoSessionDirectories,
  listPiDefaultDirectories,
} from "../pi/directories.ts";
import { createPiIntegration } from "../pi/index.ts";
import { findTaskRecordPath } from "./tasks.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");

/** Subagents write below their working directory, and an agent directory there or in an ancestor overrides the user's. */
function listProjectSessionDirectories(discovery: DiscoveryContext): string[] {
  return listWithAncestors(discovery.listProjects()).flatMap((directory) => {
    const omoDirectory = `${directory}${sep}.omo`;
    if (!existsSync(omoDirectory)) return [];
    const taskDirectories = listSubdirectories(discovery, join(omoDirectory, "senpi-task", "children"));
    const agentDirectories = directory === discovery.directory ? [] : [join(omoDirectory, "agent")];
    return [...agentDirectories, ...taskDirectories].map((parent) => join(parent, "sessions"));
  });
}

function findSources(discovery: DiscoveryContext): Source[] {
  const root = join(discovery.directory, ".omo");
  const userDirectories = listOmoSessionDirectories(discovery);
  if (![root, ...userDirectories].some((directory) => existsSync(directory))) return [];
  const backupDirectories = listSubdirectories(discovery, root).filter((path) =>
    basename(path).startsWith("sessions.pre-omo-link-"),
  );
  const directories = [...userDirectories, ...backupDirectories, ...listProjectSessionDirectories(discovery)];
  return findSessionFiles(
    discovery,
    deduplicateDirectories(directories, () => listPiDefaultDirectories(discovery)),
  );
}

export const omo: Adapter = {
  name: "omo",
  label: "OmO",
  aliases: ["omo-ai", "senpi"],
  version: 2,
  verification: { basis: "sourceCode", versions: "Its engine, senpi 2026.8.22" },
  directoryNames: [".omo", ".senpi"],
  environmentVariables: [
    "OMO_CODING_AGENT_DIR",
    "OMO_CODING_AGENT_SESSION_DIR",
    "SENPI_CODING_AGENT_DIR",
    "SENPI_CODING_AGENT_SESSION_DIR",
  ],
  transcripts: {
    getTranscriptDirectories: (home) => [...listOmoSessionDirectories(home), join(home.directory, ".omo")],
    findSources,
    readSource: (request, sink) => loadRecords().readSession(request, sink),
  },
  resume: {
    promptArgv: ["omo"],
    getResumeArgv: ({ path }) => ["omo", "--session", path],
  },
  caller: { sessionVariables: ["PI_SESSION_ID"] },
  archive: {
    listSidecars(source) {
      const taskRecordPath = findTaskRecordPath(source);
      return taskRecordPath ? [taskRecordPath] : [];
    },
  },
  integration: createPiIntegration(listOmoAgentDirectories),
};
