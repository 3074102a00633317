/** Writes the generated tables of docs/harnesses.md from the adapter registry: `npm run docs`. */
import { join } from "node:path";
import { ADAPTERS } from "../../src/adapters/registry.ts";
import type { Adapter } from "../../src/adapters/types.ts";

export const HARNESS_REFERENCE_PATH = join(import.meta.dir, "..", "..", "docs", "harnesses.md");

const GENERATED_SECTION = /(<!-- generated: ([\w-]+) -->\n)[\s\S]*?(<!-- end generated -->)/g;
const HARNESS_COUNT = /(?<=transcripts of )\d+(?= harnesses)/;
/** The page explains these placeholders. */
const PLACEHOLDER_ENV = {
  XDG_DATA_HOME: "<data>",
  XDG_CONFIG_HOME: "<config>",
  APPDATA: "%APPDATA%",
  LOCALAPPDATA: "%LOCALAPPDATA%",
};
/** Absolute, because some adapters ignore relative directories. */
const PLACEHOLDER_HOME = "/<home>";
const MAX_LISTED_DIRECTORIES = 6;
/** A path in the current layout, for the adapters whose resume command depends on the layout. */
const SAMPLE_PATHS: Record<string, string> = {
  aider: ".aider.chat.history.md",
  cline: "ID/ID.messages.json",
  kimi: "ID/agents/main/wire.jsonl",
};

/** Commands that depend on the content of a real source. */
const RESUME_COMMANDS: Record<string, string> = { openclaw: "openclaw chat --session=KEY" };

const BASIS_LABELS = { realRun: "Real run", sourceCode: "Source code", otherReaders: "Other readers only" };

const formatCode = (text: string): string => `\`${text}\``;
const formatCodeList = (texts: string[]): string => texts.map(formatCode).join(", ");

function renderTable(headings: string[], getCells: (adapter: Adapter) => string[]): string {
  const rows = [headings, headings.map(() => "---"), ...ADAPTERS.map(getCells)];
  return rows.map((cells) => `| ${cells.join(" | ")} |\n`).join("");
}

function formatDirectories({ transcripts }: Adapter): string {
  const home = { directory: PLACEHOLDER_HOME, env: PLACEHOLDER_ENV, platform: "linux" } as const;
  const directories = [...new Set(transcripts.getTranscriptDirectories(home))].map((path) =>
    path.replace(PLACEHOLDER_HOME, "~"),
  );
  if (directories.length === 0) return "See below";
  if (directories.length <= MAX_LISTED_DIRECTORIES) return formatCodeList(directories);
  return `${formatCodeList(directories.slice(0, 2))}, and see below`;
}

function getLocationCells(adapter: Adapter): string[] {
  const { label, name, aliases = [], environmentVariables } = adapter;
  const ownVariables = environmentVariables.filter((variable) => !(variable in PLACEHOLDER_ENV));
  return [
    label,
    formatCode(`--${name}`),
    formatCodeList(aliases),
    formatDirectories(adapter),
    formatCodeList(ownVariables),
  ];
}

function getResumeCells({ label, name, resume, caller }: Adapter): string[] {
  const argv = resume.getResumeArgv({ id: "ID", parent: null, path: SAMPLE_PATHS[name] ?? "PATH" });
  const variables = (caller?.sessionVariables ?? []).map(formatCode);
  if (caller?.callerFlagVariable) variables.push(`(${formatCode(caller.callerFlagVariable)})`);
  const command = RESUME_COMMANDS[name] ?? argv?.join(" ");
  return [
    label,
    command ? formatCode(command) : "None",
    resume.promptArgv ? formatCode(`${resume.promptArgv.join(" ")} PROMPT`) : "None",
    variables.join(", ") || "Not known",
  ];
}

function getVerificationCells({ label, verification: { basis, versions = "", notObserved = "" } }: Adapter): string[] {
  return [label, BASIS_LABELS[basis], versions, basis === "realRun" ? notObserved : "All"];
}

/** Returns `page` with its generated sections rewritten. */
export function updateHarnessReference(page: string): string {
  const tables: Record<string, string> = {
    locations: renderTable(["Harness", "Flag", "Aliases", "Default directories", "Variables"], getLocationCells),
    resume: renderTable(["Harness", "Resume command", "With an opening prompt", "Calling session"], getResumeCells),
    verification: renderTable(
      ["Harness", "Checked against", "Versions", "Not seen in a real run"],
      getVerificationCells,
    ),
  };
  return page
    .replace(HARNESS_COUNT, `${ADAPTERS.length}`)
    .replace(GENERATED_SECTION, (_, start, tableName, end) => `${start}\n${tables[tableName]}\n${end}`);
}

if (import.meta.main) {
  await Bun.write(HARNESS_REFERENCE_PATH, updateHarnessReference(await Bun.file(HARNESS_REFERENCE_PATH).text()));
}
