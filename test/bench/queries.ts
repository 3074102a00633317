/** Chooses what to search for from a sample of the history itself, so that each row means the same on any history. */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { getAdapter } from "../../src/adapters/registry.ts";
import type { Sink } from "../../src/adapters/types.ts";
import type { SessionInfo } from "../../src/core/session.ts";
import type { Role, Turn } from "../../src/core/turn.ts";
import { isStopWord } from "../../src/query/english.ts";
import type { QuerySpec } from "./tools.ts";
import { CLAUDE_DIRECTORY, isSessionFile, type TranscriptFile } from "./transcripts.ts";

const SAMPLED_SESSION_COUNT = 100;
const MAX_SAMPLED_BYTES = 20e6;
/** A typical search word occurs in about this fraction of the turns. */
const TYPICAL_FREQUENCY = 0.01;
const DAY_MS = 86_400_000;

export const QUERY_KINDS = [
  "rare word",
  "two words",
  "common word",
  "the",
  "one letter",
  "phrase",
  "long question",
  "stack trace",
  "no match",
] as const;
export type QueryKind = (typeof QUERY_KINDS)[number];
export const SELECTIVE_KINDS: QueryKind[] = ["rare word", "two words", "no match"];

export interface Queries {
  kinds: Record<QueryKind, string>;
  /** Searches with a flag. */
  filters: QuerySpec[];
  readActions: QuerySpec[];
  /** The path with the most sampled edits, and their new texts. */
  editedFile: { path: string; texts: string[] };
  /** Text for appended prompts. */
  sentences: string[];
}

interface SampledSession extends SessionInfo {
  file: TranscriptFile;
  turns: Turn[];
}

async function readSession(home: string, file: TranscriptFile): Promise<SampledSession> {
  const session: SampledSession = { id: "", file, turns: [] };
  const ignoreCall = (): void => {};
  const sink: Sink = {
    selectSession: (info) =>
      Object.assign(session, Object.fromEntries(Object.entries(info).filter(([, value]) => value))),
    addTurn: (turn) => session.turns.push(turn),
    setTitleByTurnId: ignoreCall,
    markDeleted: ignoreCall,
    reportProblem: ignoreCall,
    markContinuation: ignoreCall,
    saveCheckpoint: async () => {},
  };
  const adapter = getAdapter(isClaude(file) ? "claude" : "codex");
  await adapter.transcripts.readSource(
    { source: { path: join(home, file.path) }, cursor: undefined, fullScan: false },
    sink,
  );
  return session;
}

const isClaude = ({ path }: TranscriptFile): boolean => path.startsWith(CLAUDE_DIRECTORY);

function listTexts(sessions: SampledSession[], role: Role): string[] {
  return sessions.flatMap(({ turns }) => turns.filter((turn) => turn.role === role).map(({ text }) => text));
}

/** Only words that every tool's tokenizer sees as whole words. */
function listWords(text: string): string[] {
  return [...new Set(text.match(/(?<= )[a-z]{5,12}(?= )/g))].filter((word) => !isStopWord(word));
}

function pickMiddle<Item>(items: Item[], description: string): Item {
  const item = items[items.length >> 1];
  if (item === undefined) throw new Error(`the history is too small: its sample holds no ${description}`);
  return item;
}

class WordFrequencies {
  private readonly counts = new Map<string, number>();

  constructor(private readonly texts: string[]) {
    for (const pickWord of texts.flatMap(listWords)) this.counts.set(pickWord, (this.counts.get(pickWord) ?? 0) + 1);
  }

  /** Returns the words of `candidateTexts`, sorted by the distance of their document frequency from `frequency`. */
  sortByFrequencyDistance(frequency: number, candidateTexts: string[] = this.texts): string[] {
    const getDistance = (pickWord: string): number =>
      Math.abs((this.counts.get(pickWord) ?? 0) - frequency * this.texts.length);
    return [...new Set(candidateTexts.flatMap(listWords))].sort((a, b) => getDistance(a) - getDistance(b));
  }

  pickWord(frequency: number, candidateTexts?: string[]): string {
    return pickMiddle(this.sortByFrequencyDistance(frequency, candidateTexts).slice(0, 1), "suitable word");
  }
}

function buildStackTrace(files: string[], words: string[], message: string): string {
  const frames = files.map(
    (file, index) =>
      `  File "${file}", line ${41 * (index + 1)}, in ${words[index]}\n    return self.${words[index + 1]}(*args)`,
  );
  return ["Traceback (most recent call last):", ...frames, `ValueError: ${message}`].join("\n");
}

function findMostEditedFile(sessions: SampledSession[]): Queries["editedFile"] {
  const textsByPath = new Map<string, Set<string>>();
  for (const { project = "", turns } of sessions) {
    for (const { path, newText } of turns.flatMap(({ edits = [] }) => edits)) {
      const relativePath = path.replace(`${project}/`, "");
      if (/^\w[\w/-]*\.\w+$/.test(relativePath))
        textsByPath.set(relativePath, (textsByPath.get(relativePath) ?? new Set<string>()).add(newText));
    }
  }
  const [path, texts] = pickMiddle([...textsByPath].sort(([, a], [, b]) => b.size - a.size).slice(0, 1), "edit");
  return { path, texts: [...texts] };
}

/** A history's projects need not exist on this machine. */
const findExistingAncestor = (path: string): string => (existsSync(path) ? path : findExistingAncestor(dirname(path)));

export async function chooseQueries(home: string, files: TranscriptFile[]): Promise<Queries> {
  const candidates = files.filter((file) => isSessionFile(file) && file.bytes < MAX_SAMPLED_BYTES);
  const step = Math.ceil(candidates.length / SAMPLED_SESSION_COUNT);
  const sessions: SampledSession[] = [];
  for (const file of candidates.filter((_, index) => index % step === 0)) sessions.push(await readSession(home, file));

  const replies = listTexts(sessions, "assistant");
  const replyFrequencies = new WordFrequencies(replies);
  const pickTypicalWord = (role: Role): string =>
    new WordFrequencies(listTexts(sessions, role)).pickWord(TYPICAL_FREQUENCY);
  const sentences = replies.flatMap((text) => text.match(/(?<= )(?:[a-z]+ ){9,14}/g) ?? []).map((text) => text.trim());
  const sentence = pickMiddle(
    sentences.filter((text) => listWords(text).length >= 4),
    "long sentence",
  );
  const phrase = pickMiddle(
    sentences.flatMap((text) => text.match(/\b[a-z]{5,} [a-z]+ [a-z]{5,}\b/) ?? []),
    "phrase",
  );

  // This session passes every filter and contains the query word.
  const targetSession = pickMiddle(
    sessions.filter(
      (session) =>
        isClaude(session.file) &&
        session.project &&
        session.turns.length >= 30 &&
        listTexts([session], "file").length > 0,
    ),
    "Claude Code session of 30 turns that touches a file",
  );
  const query = replyFrequencies.pickWord(TYPICAL_FREQUENCY, listTexts([targetSession], "assistant"));
  const { id, project = "", branch = "main" } = targetSession;
  const lastActive = targetSession.turns.findLast(({ time }) => time)?.time ?? targetSession.file.modified;
  const formatDay = (offset: number): string => new Date(lastActive + offset * DAY_MS).toISOString().slice(0, 10);
  const paths = [...new Set(listTexts(sessions, "file"))].filter((path) => /^[\w./-]+$/.test(path));

  return {
    kinds: {
      "rare word": replyFrequencies.pickWord(0),
      "two words": replyFrequencies.sortByFrequencyDistance(TYPICAL_FREQUENCY, [sentence]).slice(0, 2).join(" "),
      "common word": replyFrequencies.pickWord(1),
      the: "the",
      "one letter": "s",
      phrase: `"${phrase}"`,
      "long question": `why did we decide that ${sentence}?`,
      "stack trace": buildStackTrace(
        paths.slice(0, 5),
        replyFrequencies.sortByFrequencyDistance(TYPICAL_FREQUENCY),
        phrase,
      ),
      "no match": "qzxjvkwpfh",
    },
    filters: [
      { query: pickTypicalWord("user"), flag: "--user" },
      { query: pickTypicalWord("cmd"), flag: "--cmd" },
      { query: pickTypicalWord("tool"), flag: "--tool" },
      { query, flag: "--everything" },
      { query, flag: "--role", value: "assistant" },
      { query, flag: "--claude" },
      { query, flag: "--here", cwd: findExistingAncestor(project) },
      { query, flag: "--project", value: basename(project) },
      { query, flag: "--branch", value: branch },
      { query, flag: "--days", value: String(Math.ceil((Date.now() - lastActive) / DAY_MS) + 1) },
      { query, flag: "--since", value: formatDay(-1) },
      { query, flag: "--until", value: formatDay(1) },
      { query, flag: "--in", value: id },
      { query, flag: "--this-session", env: { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: id } },
      { query, flag: "--file", value: basename(pickMiddle(listTexts([targetSession], "file"), "file")) },
      { query, flag: "--context" },
      { query, flag: "--json" },
    ],
    readActions: [
      { flag: "--sessions" },
      { flag: "--open", value: `${id}:5` },
      { flag: "--recap", value: id },
      { flag: "--where" },
    ],
    editedFile: findMostEditedFile(sessions),
    sentences,
  };
}
