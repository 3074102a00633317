/**
 * Writes a synthetic HOME of Claude Code and Codex transcripts: `bun test/bench/make-history.ts HOME --mb 1000 --seed 1`.
 * HOME/planted-words.json lists planted words: an index that misses one has skipped work.
 */
import { appendFileSync, mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { buildClaudeTranscript } from "./history/claude.ts";
import { buildCodexTranscript } from "./history/codex.ts";
import { Random } from "./history/random.ts";
import { getRecordTime, type Session, type TranscriptBuilder, toJsonLines } from "./history/session.ts";
import { type Step, TextGenerator } from "./history/text-generator.ts";

export interface PlantedWord {
  word: string;
  role: string;
  session: string;
  harness: string;
}

export const PLANTED_WORDS_FILE = "planted-words.json";
export const LARGE_SESSION_ID = "b16b00c5-0000-4000-a000-000000000001";

const FORMATS = { claude: buildClaudeTranscript, codex: buildCodexTranscript } satisfies Record<
  string,
  TranscriptBuilder
>;
const DAY_MS = 86_400_000;
const SESSIONS_PER_PLANTED_WORD = 10;
const CONSONANTS = [..."bcdfghjkmnpqrtvwxz"];
const EXCHANGES_PER_PART = 50;
const SMALL_SESSION_STEPS = 4;
const WHOLE_SMALL_SESSION_PROBABILITY = 0.15;

function insertMarkerWord(random: Random, session: Session, harness: string): PlantedWord {
  const step = random.pickItem(
    session.steps.filter(({ kind }) => kind === "user" || kind === "assistant" || kind === "shell"),
  );
  const word = `zq${Array.from({ length: 9 }, () => random.pickItem(CONSONANTS)).join("")}`;
  let role: string = step.kind;
  if ("text" in step) step.text += ` ${word}`;
  else if (step.kind === "shell") {
    role = random.nextBoolean(0.5) ? "cmd" : "tool";
    if (role === "cmd") step.command += ` # ${word}`;
    else step.output += `\n${word}`;
  }
  return { word, role, session: session.id, harness };
}

function writeSession(
  home: string,
  session: Session,
  format: TranscriptBuilder,
  generator: TextGenerator,
  write: (file: string, content: Buffer) => void = writeFileSync,
): { bytes: number; end: Date } {
  const { path, records } = format(session, generator);
  const file = join(home, path);
  const content = Buffer.from(toJsonLines(records));
  mkdirSync(dirname(file), { recursive: true });
  write(file, content);
  const end = new Date(getRecordTime(session, records.length));
  utimesSync(file, end, end);
  return { bytes: content.length, end };
}

/** Returns a prompt, a few steps and a reply. Some sessions stay whole, since the filter rows need a long one. */
function generateSmallConversation(generator: TextGenerator): Step[] {
  const steps = generator.nextConversation(1).filter(({ kind }) => kind !== "image");
  if (generator.random.nextBoolean(WHOLE_SMALL_SESSION_PROBABILITY)) return steps;
  return steps.filter((_, index) => index < SMALL_SESSION_STEPS - 1 || index === steps.length - 1);
}

/**
 * Fills HOME with a year of sessions that ends yesterday, and returns a line about them. With `smallSessionCount`, it
 * writes that many small sessions, whatever their total size.
 */
export function generateHistory(home: string, megabytes: number, seed: number, smallSessionCount?: number): string {
  const random = new Random(seed);
  const generator = new TextGenerator(random);
  const projects = Array.from(
    { length: 20 + Math.ceil(megabytes / 40) },
    () => `/home/dev/code/${generator.nextWord()}-${generator.nextWord()}`,
  );
  const today = new Date().setUTCHours(0, 0, 0, 0);
  const plantedWords: PlantedWord[] = [];
  let bytes = 0;
  let sessionCount = 0;
  for (; smallSessionCount ? sessionCount < smallSessionCount : bytes < megabytes * 1e6; sessionCount++) {
    const session: Session = {
      cwd: projects[Math.floor(random.nextFloat() ** 2 * projects.length)] as string,
      id: random.nextUuid(),
      start: today - (2 + random.nextInt(365)) * DAY_MS + random.nextInt(DAY_MS),
      steps: smallSessionCount
        ? generateSmallConversation(generator)
        : generator.nextConversation(random.nextLogNormal(2, 1.4, 900)),
    };
    const harness = random.nextBoolean(0.65) ? "claude" : "codex";
    if (sessionCount % SESSIONS_PER_PLANTED_WORD === 0) plantedWords.push(insertMarkerWord(random, session, harness));
    bytes += writeSession(home, session, FORMATS[harness], generator).bytes;
  }
  writeFileSync(join(home, PLANTED_WORDS_FILE), JSON.stringify(plantedWords, null, 1));
  return `${sessionCount} sessions, ${(bytes / 1e6).toFixed(0)} MB, ${plantedWords.length} planted words`;
}

/** Fills an empty HOME with one Claude Code session, written in parts so that it never has to fit in memory. */
export function generateLargeSession(home: string, megabytes: number, seed: number): void {
  const generator = new TextGenerator(new Random(seed));
  let start = Date.now() - 365 * DAY_MS;
  for (let bytes = 0; bytes < megabytes * 1e6; ) {
    const steps = generator.nextConversation(EXCHANGES_PER_PART);
    const session = { id: LARGE_SESSION_ID, cwd: "/home/dev/code/marathon", start, steps };
    const part = writeSession(home, session, buildClaudeTranscript, generator, appendFileSync);
    bytes += part.bytes;
    start = part.end.getTime();
  }
}

if (import.meta.main) {
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: { mb: { type: "string", default: "1000" }, seed: { type: "string", default: "1" } },
  });
  const [home] = positionals;
  if (!home || !(Number(values.mb) > 0) || !Number.isInteger(Number(values.seed))) {
    console.error("usage: bun test/bench/make-history.ts HOME [--mb 1000] [--seed 1]");
    process.exit(2);
  }
  console.log(generateHistory(home, Number(values.mb), Number(values.seed)));
}
