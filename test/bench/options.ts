/** The benchmark's flags. */
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { UsageError } from "../../src/lib/errors.ts";

/** In execution order: groups that share an index come first, and among them those that modify transcripts last. */
const GROUPS = [
  "cold",
  "index",
  "search",
  "reports",
  "blame",
  "picker",
  "mcp",
  "auto-setup",
  "hooks",
  "semantic",
  "appends",
  "archive",
  "sync",
  "large-session",
  "harnesses",
  "scaling",
  "opencode",
] as const;
const PYPI_PEERS = ["navcom", "fast-resume", "agentsview"] as const;
const PEERS = [...PYPI_PEERS, "rg"] as const;

export type GroupName = (typeof GROUPS)[number];
export type PeerName = (typeof PEERS)[number];

export const USAGE = `usage: bun test/bench/run.ts [FLAGS]

Times whole commands beside their peers, and prints Markdown. Needs Linux, unshare, ip, GNU time, python3 and rg.

  --binary FILE     the compiled hark (default dist/hark)
  --mb N            size of the generated history (default 1000)
  --small-sessions N
                    generate this many small sessions instead
  --seed N          its seed (default 1)
  --history DIR     use a copy of this HOME's Claude Code and Codex transcripts instead
  --peers A,B       ${PEERS.join(", ")}, all or none (default navcom,rg)
  --groups A,B      ${GROUPS.join(", ")} or all (default index,search)
  --rows REGEX      only the rows of those groups whose names match
  --runs N          timed runs of each command (default 11)
  --seconds N       stop repeating a command once it has taken this long (default 2.5)
  --appends N       small appends in the appends group (default 1000)
  --large-session-mb N
                    size of the large session (default 1000)
  --opencode-mb N   size of the opencode database (default 1000)
  --sessions N      sessions of each harness in the scaling group, which also indexes a tenth of them (default 20000)
  --model DIR       an ONNX model directory, such as the one in ~/.hark/models, for the semantic group
  --compare FILE    another compiled hark, timed in turn with --binary
  --json FILE       where to save the raw figures (default in WORK/results)
  --work DIR        keeps venvs and generated histories between runs; one run at a time (default in the temp directory)`;

export interface Options {
  help: boolean;
  binary: string;
  megabytes: number;
  smallSessionCount?: number;
  seed: number;
  history?: string;
  peers: PeerName[];
  groups: GroupName[];
  rows: string;
  runs: number;
  seconds: number;
  appends: number;
  largeSessionMegabytes: number;
  opencodeMegabytes: number;
  sessionCount: number;
  model?: string;
  compare?: string;
  json: string;
  workDirectory: string;
}

function parseNameList<Name extends string>(list: string, validNames: readonly Name[]): Name[] {
  if (list === "all") return [...validNames];
  const names = list === "none" ? [] : list.split(",");
  const unknown = names.find((name) => !validNames.includes(name as Name));
  if (unknown !== undefined) throw new UsageError(`"${unknown}" is not one of ${validNames.join(", ")}`);
  return validNames.filter((name) => names.includes(name));
}

export function parseOptions(args: string[]): Options {
  const createStringOption = (fallback: string) => ({ type: "string", default: fallback }) as const;
  const { values } = parseArgs({
    args,
    options: {
      help: { type: "boolean", short: "h", default: false },
      binary: createStringOption(join(import.meta.dir, "..", "..", "dist", "hark")),
      mb: createStringOption("1000"),
      "small-sessions": createStringOption(""),
      seed: createStringOption("1"),
      history: createStringOption(""),
      peers: createStringOption("navcom,rg"),
      groups: createStringOption("index,search"),
      rows: createStringOption(""),
      runs: createStringOption("11"),
      seconds: createStringOption("2.5"),
      appends: createStringOption("1000"),
      "large-session-mb": createStringOption("1000"),
      "opencode-mb": createStringOption("1000"),
      sessions: createStringOption("20000"),
      model: createStringOption(""),
      compare: createStringOption(""),
      json: createStringOption(""),
      work: createStringOption(join(tmpdir(), "hark-bench")),
    },
  });
  const parsePositive = (flag: keyof typeof values): number => {
    if (!(Number(values[flag]) > 0)) throw new UsageError(`--${flag} takes a number above 0`);
    return Number(values[flag]);
  };
  const resolveOptionalPath = (path: string): string | undefined => (path ? resolve(path) : undefined);
  const workDirectory = resolve(values.work);
  return {
    help: values.help,
    binary: resolve(values.binary),
    megabytes: parsePositive("mb"),
    smallSessionCount: values["small-sessions"] ? parsePositive("small-sessions") : undefined,
    seed: parsePositive("seed"),
    history: resolveOptionalPath(values.history),
    peers: parseNameList(values.peers, PEERS),
    groups: parseNameList(values.groups, GROUPS),
    rows: new RegExp(values.rows).source,
    runs: parsePositive("runs"),
    seconds: parsePositive("seconds"),
    appends: parsePositive("appends"),
    largeSessionMegabytes: parsePositive("large-session-mb"),
    opencodeMegabytes: parsePositive("opencode-mb"),
    sessionCount: parsePositive("sessions"),
    model: resolveOptionalPath(values.model),
    compare: resolveOptionalPath(values.compare),
    json:
      resolveOptionalPath(values.json) ??
      join(workDirectory, "results", `${new Date().toISOString().replaceAll(":", "-")}.json`),
    workDirectory,
  };
}
