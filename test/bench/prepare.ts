/** Prepares what a run needs: histories, peers and the baseline program. */
import { copyFileSync, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { generateHistory, generateLargeSession } from "./make-history.ts";
import { generateOpencodeHome } from "./make-opencode.ts";
import type { Options, PeerName } from "./options.ts";
import { copyTranscripts } from "./transcripts.ts";

export interface Plan extends Options {
  command: string;
  /** Removed after the run. */
  tempDirectory: string;
  /** Directories that a run only reads. Only those that a selected group needs are generated. */
  sources: { history: string; largeSession: string; opencode: string };
  programs: { hark: string; baseline: string; time: string; ip: string } & Partial<
    Record<PeerName | "compared", string>
  >;
}

export function requireProgram(program: string): string {
  const path = Bun.which(program);
  if (!path) throw new Error(`${program} is not on PATH`);
  return path;
}

function tryRunCommand(...command: string[]): boolean {
  return Bun.spawnSync(command, { stdio: ["ignore", "ignore", "inherit"] }).success;
}

/** An interrupted generation must not be mistaken for a complete one. */
function generateOnce(directory: string, generate: (directory: string) => void): void {
  if (existsSync(directory)) return;
  console.error(`generating ${directory}`);
  const partial = `${directory}.partial`;
  rmSync(partial, { recursive: true, force: true });
  generate(partial);
  renameSync(partial, directory);
}

/** agentsview's script would add Python's start-up to every call of the binary behind it. */
const PROGRAM_IN_VENV = {
  navcom: "bin/navcom",
  "fast-resume": "bin/fr",
  agentsview: "lib/*/site-packages/agentsview/bin/agentsview",
};

function installPeer(peer: PeerName, workDirectory: string): string | undefined {
  if (peer === "rg") return requireProgram(peer);
  const venv = join(workDirectory, "venvs", peer);
  const findProgram = (): string | undefined =>
    existsSync(venv) ? [...new Bun.Glob(PROGRAM_IN_VENV[peer]).scanSync({ cwd: venv, absolute: true })][0] : undefined;
  if (findProgram()) return findProgram();
  console.error(`installing ${peer}`);
  const installed =
    tryRunCommand(requireProgram("python3"), "-m", "venv", venv) &&
    tryRunCommand(join(venv, "bin", "pip"), "install", peer);
  if (!installed) console.error(`${peer} could not be installed, and is left out`);
  return findProgram();
}

function compileBaseline(outfile: string): string {
  const flags = ["--compile", "--minify", "--bytecode", "--format=esm", "--outfile", outfile];
  if (!tryRunCommand(process.execPath, "build", ...flags, join(import.meta.dir, "baseline.ts")))
    throw new Error("baseline.ts did not compile");
  return outfile;
}

export function preparePlan(options: Options, command: string): Plan {
  const { workDirectory, seed, groups, history } = options;
  if (!existsSync(options.binary)) throw new Error(`${options.binary} is missing: build it with npm run build`);
  if (groups.includes("semantic") && !options.model) console.error("the semantic group needs --model, and is left out");
  const tempDirectory = join(workDirectory, "scratch");
  rmSync(tempDirectory, { recursive: true, force: true });
  for (const directory of [tempDirectory, dirname(options.json)]) mkdirSync(directory, { recursive: true });

  const getHistoryDirectory = (name: string): string => join(workDirectory, "histories", name);
  const sizeName = options.smallSessionCount ? `${options.smallSessionCount}-sessions` : `${options.megabytes}mb`;
  const sources = {
    history: history ? join(tempDirectory, "history") : getHistoryDirectory(`${sizeName}-seed${seed}`),
    largeSession: getHistoryDirectory(`large-${options.largeSessionMegabytes}mb-seed${seed}`),
    opencode: getHistoryDirectory(`opencode-${options.opencodeMegabytes}mb`),
  };
  if (history) copyTranscripts(history, sources.history);
  else
    generateOnce(sources.history, (directory) =>
      generateHistory(directory, options.megabytes, seed, options.smallSessionCount),
    );
  if (groups.includes("large-session"))
    generateOnce(sources.largeSession, (directory) =>
      generateLargeSession(directory, options.largeSessionMegabytes, seed),
    );
  if (groups.includes("opencode"))
    generateOnce(sources.opencode, (directory) => generateOpencodeHome(directory, options.opencodeMegabytes));

  // A copy, so that a rebuild meanwhile does not change what is measured.
  const hark = join(tempDirectory, "hark");
  copyFileSync(options.binary, hark);
  const peers = Object.fromEntries(options.peers.map((peer) => [peer, installPeer(peer, workDirectory)]));
  const baseline = compileBaseline(join(tempDirectory, "baseline"));
  const programs = {
    hark,
    baseline,
    time: requireProgram("time"),
    ip: requireProgram("ip"),
    compared: options.compare,
    ...peers,
  };
  // Otherwise the kernel would flush these files during the first timings.
  tryRunCommand(requireProgram("sync"), "--file-system", tempDirectory);
  return { ...options, command, tempDirectory, sources, programs };
}
