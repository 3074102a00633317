/** Writes a synthetic opencode 1.x database for benchmarks: `bun test/bench/make-opencode.ts HOME --mb 1000`. */
import { Database } from "bun:sqlite";
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";

const TIMES = "time_created integer NOT NULL, time_updated integer NOT NULL";
const SCHEMA = `
  CREATE TABLE session (id text PRIMARY KEY, project_id text NOT NULL, workspace_id text, parent_id text,
    slug text NOT NULL, directory text NOT NULL, title text NOT NULL, version text NOT NULL, ${TIMES},
    time_archived integer);
  CREATE TABLE message (id text PRIMARY KEY, session_id text NOT NULL, ${TIMES}, data text NOT NULL);
  CREATE TABLE part (id text PRIMARY KEY, message_id text NOT NULL, session_id text NOT NULL, ${TIMES},
    data text NOT NULL);
  CREATE INDEX session_project_idx ON session (project_id);
  CREATE INDEX session_workspace_idx ON session (workspace_id);
  CREATE INDEX session_parent_idx ON session (parent_id);
  CREATE INDEX message_session_time_created_id_idx ON message (session_id, time_created, id);
  CREATE INDEX part_message_id_id_idx ON part (message_id, id);
  CREATE INDEX part_session_idx ON part (session_id);`;

const HISTORY_MS = 365 * 24 * 3600 * 1000;
const STEP_MS = 5000;
const PROJECTS = 25;
const VOCABULARY_WORDS = 20_000;
const SYLLABLES = "ba co de fi gu ha jo ke li mo nu pa re si to vu wa ze an er ion st".split(" ");
const COMMON_WORDS = "the to a in is of and test error file build config migration server cache token".split(" ");

const getDatabasePath = (home: string): string => join(home, ".local", "share", "opencode", "opencode.db");
const createId = (prefix: string): string => `${prefix}_${Bun.randomUUIDv7().replaceAll("-", "").slice(0, 26)}`;

/** The same text on every run, with a few frequent words and many rare ones. */
class SeededText {
  private state = 1;
  private readonly vocabulary = [...COMMON_WORDS];

  constructor() {
    while (this.vocabulary.length < VOCABULARY_WORDS) {
      const syllables = Array.from(
        { length: this.nextInt(2, 5) },
        () => SYLLABLES[this.nextInt(1, SYLLABLES.length) - 1],
      );
      this.vocabulary.push(syllables.join(""));
    }
  }

  /** Log-uniform: small numbers are more probable. */
  nextInt(low: number, high: number): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return Math.floor(low * ((high + 1) / low) ** (this.state / 2 ** 32));
  }

  nextWords(low: number, high: number): string {
    const pickWord = (): string | undefined => this.vocabulary[this.nextInt(1, VOCABULARY_WORDS) - 1];
    return Array.from({ length: this.nextInt(low, high) }, pickWord).join(" ");
  }
}

function insertMessage(db: Database, session: string, time: number, role: string, parts: object[]): void {
  const id = createId("msg");
  const data = { role, time: { created: time }, agent: "build", modelID: "demo-1", providerID: "demo" };
  db.query("INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)").run(id, session, time, JSON.stringify(data));
  for (const part of parts) {
    db.query("INSERT INTO part VALUES (?1, ?2, ?3, ?4, ?4, ?5)").run(
      createId("prt"),
      id,
      session,
      time,
      JSON.stringify(part),
    );
  }
  db.query("UPDATE session SET time_updated = ? WHERE id = ?").run(time, session);
}

function buildToolPart(generator: SeededText, directory: string, step: number): object {
  const filePath = `${directory}/src/${generator.nextWords(1, 1)}.ts`;
  const calls = [
    { tool: "bash", input: { command: `rg ${generator.nextWords(1, 6)}`, description: generator.nextWords(3, 6) } },
    { tool: "read", input: { filePath } },
    {
      tool: "edit",
      input: { filePath, oldString: generator.nextWords(5, 80), newString: generator.nextWords(5, 120) },
    },
  ];
  const { tool, input } = calls[step % calls.length] ?? {};
  const output = tool === "edit" ? "Edit applied successfully." : generator.nextWords(20, 4000);
  const state = { status: "completed", input, output, metadata: { output } };
  return { type: "tool", tool, callID: createId("call"), state };
}

function insertSession(db: Database, generator: SeededText, started: number): void {
  const id = createId("ses");
  const project = `project-${generator.nextInt(1, PROJECTS)}`;
  const directory = `/home/dev/${project}`;
  const insert = db.query("INSERT INTO session VALUES (?1, ?2, NULL, NULL, ?1, ?3, ?4, '1.19.5', ?5, ?5, NULL)");
  insert.run(id, project, directory, generator.nextWords(3, 7), started);
  let time = started;
  const addMessage = (role: string, ...parts: object[]): void => {
    time += STEP_MS;
    insertMessage(db, id, time, role, parts);
  };
  const addStep = (...parts: object[]): void =>
    addMessage("assistant", { type: "step-start" }, ...parts, { type: "step-finish" });
  for (let prompts = generator.nextInt(1, 40); prompts > 0; prompts--) {
    addMessage("user", { type: "text", text: generator.nextWords(5, 120) });
    for (let steps = generator.nextInt(1, 25); steps > 0; steps--) {
      addStep({ type: "reasoning", text: generator.nextWords(5, 100) }, buildToolPart(generator, directory, steps));
    }
    addStep({ type: "text", text: generator.nextWords(10, 300) });
  }
}

/** Fills a new database with a year of sessions, and returns its path. */
export function generateOpencodeHome(home: string, megabytes: number): string {
  const path = getDatabasePath(home);
  if (existsSync(path)) throw new Error(`${path} exists already: HOME must be an empty directory`);
  mkdirSync(dirname(path), { recursive: true });
  using db = new Database(path);
  db.run(`PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; ${SCHEMA}`);
  const size = db.query<{ bytes: number }, []>(
    "SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size",
  );
  const generator = new SeededText();
  // Sessions last up to a few hours, and none may end in the future.
  const first = Date.now() - HISTORY_MS - 6 * 3600 * 1000;
  for (let fillRatio = 0; fillRatio < 1; fillRatio = (size.get()?.bytes ?? 0) / (megabytes * 1e6)) {
    db.transaction(insertSession)(db, generator, Math.round(first + fillRatio * HISTORY_MS));
  }
  return path;
}

/** Adds a prompt to the newest session, as opencode would, and returns that session's id. */
export function appendMessage(home: string, text: string): string {
  using db = new Database(getDatabasePath(home), { readwrite: true });
  const newest = db.query<{ id: string }, []>("SELECT id FROM session ORDER BY time_updated DESC LIMIT 1").get();
  if (!newest) throw new Error("the database has no session to add to");
  db.transaction(insertMessage)(db, newest.id, Date.now(), "user", [{ type: "text", text }]);
  return newest.id;
}

if (import.meta.main) {
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: { mb: { type: "string", default: "1000" } },
  });
  const [home] = positionals;
  if (!home || !(Number(values.mb) > 0)) {
    console.error("usage: bun test/bench/make-opencode.ts HOME [--mb 1000]");
    process.exit(2);
  }
  console.log(generateOpencodeHome(home, Number(values.mb)));
}
