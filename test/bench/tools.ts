/** How each program indexes and searches, in its fastest non-interactive way that still gives an up-to-date result. */
import { basename, join } from "node:path";
import type { Command } from "./execute.ts";
import type { PeerName } from "./options.ts";
import { listTranscriptDirectories } from "./transcripts.ts";

export type ToolName = PeerName | "hark" | "compared" | "baseline";

/** A request in hark's flags, which each tool translates to its own. */
export interface QuerySpec {
  query?: string;
  flag?: string;
  value?: string;
  cwd?: string;
  env?: Record<string, string>;
}

export interface ToolDefinition extends Pick<Command, "detachedProcesses" | "noMatchCode"> {
  description: string;
  env?: Record<string, string>;
  /** Returns undefined if the tool lacks the feature. */
  buildRequest(spec: QuerySpec, home: string): { args: string[]; stdin?: string } | undefined;
  /** Matches the output of a search that found nothing. */
  noHitsPattern: RegExp;
  /** `files` is a glob below HOME. */
  index?: { args: string[]; env?: Record<string, string>; files: string; hasToolOutput: boolean };
  /** Such a tool answers from a server, and does not check the transcripts on a query. */
  daemon?: { start: string[]; stop: string[] };
  mcp?: { args: string[]; tool: string };
  /** Archiving is part of `index`, and `--restore all` undoes a deletion. */
  archive?: { env: Record<string, string>; files: string };
}

export interface Tool extends ToolDefinition {
  /** Its column in the table. */
  name: string;
  program: string;
  home: string;
}

export const AUTO_SETUP_OFF_ENV = { HARK_NO_SKILLS: "1", HARK_NO_RETENTION_FIX: "1", HARK_NO_DAILY: "1" };
const PAGE_SIZE = "20";

const omitUndefined = (...args: (string | undefined)[]): string[] => args.filter((arg) => arg !== undefined);

/** As typed in a shell, where navcom takes one argument with spaces for a phrase. */
function toShellRequest({ query, flag, value }: QuerySpec): { args: string[]; stdin?: string } {
  const flags = omitUndefined(flag, value);
  if (query?.includes("\n")) return { args: ["-", ...flags], stdin: query };
  return { args: [...(query?.match(/"[^"]*"|\S+/g) ?? []), ...flags] };
}

function translateFlag(base: string[], flags: Record<string, string[]>, flag?: string): { args: string[] } | undefined {
  const extra = flag === undefined ? [] : flags[flag];
  return extra && { args: [...base, ...extra] };
}

const hark: ToolDefinition = {
  description: "indexes tool output whole; checks every transcript on each call, or over MCP those that changed",
  env: { ...AUTO_SETUP_OFF_ENV, HARK_ARCHIVE: "off" },
  detachedProcesses: "wait",
  buildRequest: toShellRequest,
  noHitsPattern: /^hark: no (hits|session|recorded edit)|"sessions": ?\[\]/m,
  index: { args: ["--maintain"], files: ".hark/index.sqlite*", hasToolOutput: true },
  mcp: { args: ["--mcp"], tool: "search" },
  archive: { env: { HARK_ARCHIVE: "claude" }, files: ".hark/archive/**" },
};

const navcom: ToolDefinition = {
  description: "indexes the ends of tool outputs; checks every transcript on each call",
  env: { NAVCOM_NO_SKILLS: "1", NAVCOM_NO_RETENTION_FIX: "1", NAVCOM_NO_DAILY: "1", NAVCOM_ARCHIVE: "off" },
  buildRequest(spec) {
    // Its --file names a session, not a file that a session touched.
    if (spec.flag === "--regex" || spec.flag === "--file" || spec.flag === "--branch" || spec.flag === "--semantic")
      return undefined;
    return toShellRequest(spec.flag === "--in" ? { ...spec, flag: "--session" } : spec);
  },
  noHitsPattern: /^No hits|"sessions": \[\]/m,
  index: { args: ["--maintain"], files: ".codex/navcom-index.sqlite{,-wal,-shm}", hasToolOutput: true },
  archive: { env: { NAVCOM_ARCHIVE: "claude" }, files: ".navcom/archive/**" },
};

const fastResume: ToolDefinition = {
  description:
    "indexes no tool output; lists sessions, without the matching turns; checks every transcript on each call",
  buildRequest({ query = "", flag, value = "" }) {
    if (flag === "--where") return { args: ["--stats"] };
    if (flag === "--days") return { args: ["--list", "--limit", PAGE_SIZE, `date:<${value}d ${query}`] };
    const flags = { "--claude": ["--agent", "claude"], "--project": ["--directory", value], "--sessions": [] };
    const base = [flag === "--json" ? flag : "--list", "--limit", PAGE_SIZE, query];
    return translateFlag(base, { ...flags, "--json": [] }, flag);
  },
  noHitsPattern: /^No sessions found|"sessions": ?\[\]/m,
  index: { args: ["--list", "--limit", "1"], files: ".cache/fast-resume/**", hasToolOutput: false },
};

const agentsview: ToolDefinition = {
  description:
    "stores tool output, and scans it without an index; answers from a running daemon that watches the files, with no check on a call; a search's memory is the client's alone",
  env: {
    AGENTSVIEW_DAEMON_IDLE_TIMEOUT: "0s",
    AGENTSVIEW_DISABLE_UPDATE_CHECK: "1",
    AGENTSVIEW_TELEMETRY_ENABLED: "0",
  },
  buildRequest({ query = "", flag, value = "" }) {
    const [session = "", turn = ""] = value.split(":");
    if (flag === "--open")
      return { args: ["session", "messages", session, "--around", turn, "--before=3", "--after=3"] };
    const allSessionsFlags = ["--include-one-shot", "--include-automated", "--include-children", "--limit", PAGE_SIZE];
    if (flag === "--sessions") return { args: ["session", "list", ...allSessionsFlags] };
    const base = ["session", "search", query, ...allSessionsFlags];
    const scans = { "--tool": ["--in", "tool_result"], "--cmd": ["--in", "tool_input"], "--everything": [] };
    const filters = {
      "--claude": ["--agent", "claude"],
      "--project": ["--project", basename(value).replaceAll("-", "_")],
      "--days": ["--since", `${value}d`],
      "--since": ["--date-from", value],
      "--until": ["--date-to", value],
      "--context": ["--context", "1"],
      "--json": ["--json"],
    };
    return translateFlag([...base, "--fts"], filters, flag) ?? translateFlag(base, scans, flag);
  },
  noHitsPattern: /^\(no matches\)|"matches": ?(\[\]|null)/m,
  // Without the daemon, the work and its memory are this process's own.
  index: { args: ["sync"], env: { AGENTSVIEW_NO_DAEMON: "1" }, files: ".agentsview/sessions.db*", hasToolOutput: true },
  daemon: { start: ["sync"], stop: ["daemon", "stop"] },
  mcp: { args: ["mcp"], tool: "search_sessions" },
};

const rg: ToolDefinition = {
  description: "`rg -l` has no index, and lists the files that hold one literal string",
  noMatchCode: 1,
  buildRequest({ query, flag }, home) {
    if (flag === "--regex" && query) return { args: ["-l", "--no-ignore", query, ...listTranscriptDirectories(home)] };
    const literal = query?.match(/^"([^"]*)"$|^(\S+)$/);
    if (flag || !literal) return undefined;
    return {
      args: [
        "-l",
        "--no-ignore",
        "--fixed-strings",
        literal[1] ?? literal[2] ?? "",
        ...listTranscriptDirectories(home),
      ],
    };
  },
  noHitsPattern: /^$/,
};

const baseline: ToolDefinition = {
  description:
    "a compiled Bun program that only starts, stats every transcript and runs one unranked query on hark's index",
  buildRequest({ query, flag }, home) {
    if (flag || !query?.match(/^[a-z ]+$/)) return undefined;
    return { args: [join(home, ".hark", "index.sqlite"), query, ...listTranscriptDirectories(home)] };
  },
  noHitsPattern: /^0 hits/,
};

export const TOOL_DEFINITIONS: Record<ToolName, ToolDefinition> = {
  hark,
  compared: hark,
  navcom,
  "fast-resume": fastResume,
  agentsview,
  rg,
  baseline,
};

export function buildCommand(tool: Tool, args: string[], overrides: Partial<Command> = {}): Command {
  const { program, home, detachedProcesses, noMatchCode } = tool;
  const env = { HOME: home, PATH: "", TZ: "UTC", ...tool.env, ...overrides.env };
  return { argv: [program, ...args], detachedProcesses, noMatchCode, ...overrides, cwd: overrides.cwd ?? home, env };
}

export function buildQueryCommand(tool: Tool, spec: QuerySpec): Command | undefined {
  const request = tool.buildRequest(spec, tool.home);
  return request && buildCommand(tool, request.args, { stdin: request.stdin, cwd: spec.cwd, env: spec.env });
}

/** The same program and HOME with other environment variables. */
export function createVariant(tool: Tool, name: string, env: Record<string, string>): Tool {
  return { ...tool, name, env: { ...tool.env, ...env } };
}
