/**
 * Kills hark at random moments of indexing, archiving and reindexing, and checks that no turn of any harness is lost or doubled:
 * `bun test/bench/crash-test.ts [--kills 200] [--mb 20] [--seed 1] [--hark dist/hark]`.
 */
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { ADAPTERS } from "../../src/adapters/registry.ts";
import { openStore } from "../../src/store/database.ts";
import { listSessionRows } from "../../src/store/sessions.ts";
import { TurnReader } from "../../src/store/turns/turn-reader.ts";
import { TurnTable } from "../../src/store/turns/turn-table.ts";
import { captureHarnessFiles, deleteSnapshot, type HarnessFiles, writeSnapshot } from "./harness-files.ts";
import { Random } from "./history/random.ts";
import { generateHistory } from "./make-history.ts";
import { globFiles, listTranscripts } from "./transcripts.ts";

export interface CrashTestOptions {
  binary: string;
  kills: number;
  megabytes: number;
  seed: number;
}

export interface CrashTestResult {
  /** Kills that hit a running process, by stage. */
  kills: Record<string, number>;
  /** How many times all stages ran, each time from an empty HOME. */
  rounds: number;
  turns: number;
  failures: string[];
}

/** Transcripts by their path below HOME. */
type Transcripts = Map<string, Buffer>;

/** The hash of each turn, by session ref. */
type StoredTurns = Map<string, bigint[]>;

interface Inputs {
  /** Generated Claude Code and Codex history, which is most of the bytes. */
  transcripts: Transcripts;
  harnessFiles: HarnessFiles;
}

interface Stage {
  name: string;
  args: string[];
  archive: "all" | "off";
  prepare(home: string, inputs: Inputs): void;
}

/** A stage is run to completion after this many kills, since `--reindex` starts over each time. */
const MAX_CONSECUTIVE_KILLS = 4;
const PERSISTENT_FILE =
  /^(?:index\.sqlite(?:-wal|-shm)?|.*\.lock|maintained|directories\.cache|background\.log|archive\/.*\.(?:json|gz))$/;

/** Splits at any byte, since a reader may see a partially written line. */
function writeHalf(home: string, transcripts: Transcripts, half: "first" | "second"): void {
  for (const [path, content] of transcripts) {
    const middle = content.length >> 1;
    mkdirSync(dirname(join(home, path)), { recursive: true });
    appendFileSync(join(home, path), half === "first" ? content.subarray(0, middle) : content.subarray(middle));
  }
}

function deleteHalf(home: string, transcripts: Transcripts): void {
  for (const [index, path] of [...transcripts.keys()].entries()) if (index % 2 === 0) rmSync(join(home, path));
}

function deleteIndex(home: string): void {
  for (const suffix of ["", "-wal", "-shm"]) rmSync(join(home, `.hark/index.sqlite${suffix}`), { force: true });
}

const STAGES: Stage[] = [
  {
    name: "indexing",
    args: ["--maintain"],
    archive: "off",
    prepare(home, { transcripts, harnessFiles }) {
      writeHalf(home, transcripts, "first");
      writeSnapshot(home, harnessFiles.initial);
    },
  },
  { name: "archiving", args: ["--maintain"], archive: "all", prepare() {} },
  {
    name: "appending",
    args: ["--maintain"],
    archive: "all",
    prepare(home, { transcripts, harnessFiles }) {
      writeHalf(home, transcripts, "second");
      writeSnapshot(home, harnessFiles.appended, harnessFiles.initial);
    },
  },
  {
    name: "reindexing",
    args: ["--reindex"],
    archive: "all",
    prepare(home, { transcripts, harnessFiles }) {
      deleteHalf(home, transcripts);
      deleteSnapshot(home, harnessFiles.appended);
    },
  },
  { name: "rebuilding from the archive", args: ["--maintain"], archive: "all", prepare: deleteIndex },
];

/** Returns the exit code, which is null after a kill, and the output. */
function runHark(binary: string, home: string, { args, archive }: Pick<Stage, "args" | "archive">, timeout?: number) {
  const env = { HOME: home, PATH: "", CI: "1", HARK_ARCHIVE: archive };
  const { exitCode, stdout, stderr } = Bun.spawnSync([binary, ...args], {
    env,
    cwd: home,
    timeout,
    killSignal: "SIGKILL",
  });
  return { code: exitCode as number | null, output: `${stdout}${stderr}` };
}

/** Reads the index file directly, since running hark would first re-index any missing turn. */
function hashStoredTurns(home: string): StoredTurns {
  const store = openStore(join(home, ".hark/index.sqlite"));
  const reader = new TurnReader(store);
  const sessions = listSessionRows(store, {}).map(({ id, ref, turnCount }): [string, bigint[]] => {
    const turnTable = new TurnTable(store, id, turnCount);
    const hashTurn = (turn: number): bigint =>
      Bun.hash.xxHash3(JSON.stringify(reader.readTurn(turnTable.getDocAddress(turn))));
    return [ref, Array.from({ length: turnCount }, (_, index) => hashTurn(index + 1))];
  });
  store.close();
  return new Map(sessions);
}

/** Runs a stage to completion, and returns the state that must be equal with and without kills. */
function completeStage(binary: string, home: string, stage: Stage) {
  const start = performance.now();
  const { code, output } = runHark(binary, home, stage);
  if (code !== 0) throw new Error(`${stage.name} exited ${code}: ${output}`);
  const ms = performance.now() - start;
  const turns = hashStoredTurns(home);
  const search = runHark(binary, home, { args: ["--json", "--everything", "--strict", "the"], archive: "off" });
  const unexpectedFiles = globFiles(join(home, ".hark"), "**").filter((file) => !PERSISTENT_FILE.test(file));
  const verification = runHark(binary, home, { args: ["--verify"], archive: "off" });
  return {
    ms,
    state: { turns, hits: JSON.parse(search.output).total.hits as number, unexpectedFiles, verification },
  };
}

/** Restores every source, and returns the paths whose content differs from the original. */
function listRestoreMismatches(binary: string, home: string, { transcripts, harnessFiles }: Inputs): string[] {
  for (const path of transcripts.keys()) rmSync(join(home, path), { force: true });
  const { code, output } = runHark(binary, home, { args: ["--restore", "all", "--json"], archive: "off" });
  if (code !== 0) throw new Error(`--restore exited ${code}: ${output}`);
  const expectedContents = new Map(transcripts);
  for (const { path: absolutePath, state } of JSON.parse(output).files) {
    const path = relative(home, absolutePath);
    const original = harnessFiles.appended.get(path);
    // A restored Gemini chat gets a new lastUpdated.
    if (original && state === "restored" && !path.startsWith(".gemini")) expectedContents.set(path, original.content);
  }
  return [...expectedContents]
    .filter(([path, content]) => !existsSync(join(home, path)) || !readFileSync(join(home, path)).equals(content))
    .map(([path]) => path);
}

/** Checks the run without kills, which the others are compared with: the archive alone must yield every turn. */
function listReferenceFailures(home: string, turnsBeforeLoss: StoredTurns, turnsFromArchive: StoredTurns): string[] {
  const unarchivedHarnesses = ADAPTERS.filter(({ name }) => !existsSync(join(home, ".hark/archive", name)));
  const incompleteSessions = [...turnsBeforeLoss].filter(
    ([ref, turns]) => turnsFromArchive.get(ref)?.length !== turns.length,
  );
  return [
    ...unarchivedHarnesses.map(({ name }) => `${name} was not archived`),
    ...incompleteSessions.map(([ref]) => `session ${ref} has another turn count when rebuilt from the archive`),
  ];
}

export async function runCrashTest({ binary, kills, megabytes, seed }: CrashTestOptions): Promise<CrashTestResult> {
  const home = mkdtempSync(join(tmpdir(), "hark-kills-"));
  const removeHome = (): void => rmSync(home, { recursive: true, force: true });
  const random = new Random(seed);
  try {
    const harnessFiles = await captureHarnessFiles(home);
    generateHistory(home, megabytes, seed);
    const transcripts = new Map(listTranscripts(home).map(({ path }) => [path, readFileSync(join(home, path))]));
    const inputs = { transcripts, harnessFiles };
    removeHome();
    const referenceRuns = STAGES.map((stage) => {
      stage.prepare(home, inputs);
      return { stage, ...completeStage(binary, home, stage) };
    });
    const [turnsBeforeLoss = new Map(), turnsFromArchive = new Map()] = referenceRuns
      .slice(-2)
      .map(({ state }) => state.turns);
    const turns = [...turnsFromArchive.values()].flat().length;
    const result: CrashTestResult = {
      kills: Object.fromEntries(STAGES.map(({ name }) => [name, 0])),
      rounds: 0,
      turns,
      failures: listReferenceFailures(home, turnsBeforeLoss, turnsFromArchive),
    };

    for (let remainingKills = kills; remainingKills > 0; result.rounds++) {
      const recordFailure = (message: string): void =>
        void result.failures.push(`round ${result.rounds + 1}: ${message}`);
      removeHome();
      for (const { stage, ms, state } of referenceRuns) {
        stage.prepare(home, inputs);
        for (let attempt = 0; attempt < MAX_CONSECUTIVE_KILLS && remainingKills > 0; attempt++) {
          // Each consecutive kill has less work left to interrupt.
          const { code, output } = runHark(binary, home, stage, 1 + random.nextInt(ms / (1 + attempt / 2)));
          if (code) recordFailure(`${stage.name} exited ${code}: ${output}`);
          if (code !== null) break;
          remainingKills--;
          result.kills[stage.name] = (result.kills[stage.name] ?? 0) + 1;
        }
        const actualState = completeStage(binary, home, stage).state;
        for (const part of Object.keys(state) as (keyof typeof state)[]) {
          if (!isDeepStrictEqual(actualState[part], state[part]))
            recordFailure(`after ${stage.name}, differs from the run without kills: ${part}`);
        }
      }
      for (const path of listRestoreMismatches(binary, home, inputs)) recordFailure(`the restored ${path} differs`);
    }
    return result;
  } finally {
    removeHome();
  }
}

if (import.meta.main) {
  const { values } = parseArgs({
    options: {
      kills: { type: "string", default: "200" },
      mb: { type: "string", default: "20" },
      seed: { type: "string", default: "1" },
      hark: { type: "string", default: join(import.meta.dir, "..", "..", "dist", "hark") },
    },
  });
  const [kills, megabytes, seed] = [Number(values.kills), Number(values.mb), Number(values.seed)];
  if (!(kills > 0 && megabytes > 0 && Number.isInteger(seed))) {
    console.error("usage: bun test/bench/crash-test.ts [--kills 200] [--mb 20] [--seed 1] [--hark dist/hark]");
    process.exit(2);
  }
  const result = await runCrashTest({ binary: resolve(values.hark), kills, megabytes, seed });
  console.log(JSON.stringify(result, null, 2));
  process.exitCode = result.failures.length > 0 ? 1 : 0;
}
