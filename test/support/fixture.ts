import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CallStatus, FileEdit, Role } from "../../src/core/turn.ts";

/** A synthetic home directory for one harness, and the expected results. A leading `~` in a path is that directory. */
export interface Fixture {
  write(home: string): void;
  /** The complete list of sessions. An omitted field is not checked. */
  sessions: {
    id: string;
    project?: string | null;
    title?: string;
    branch?: string;
    parent?: string;
    /** The UTC date of the last activity. */
    date?: string;
    /** A substring of the resume command. */
    resume?: string;
  }[];
  /** Each word is in exactly one turn of its role. */
  words: { word: string; role: Role; session: string }[];
  /** The expected status and edits of the tool turn whose label or text contains `word`. */
  calls?: { word: string; status?: CallStatus; edits?: FileEdit[] }[];
  /** Every answer, correction and plan, as `label: text`, in any order. */
  labeledTurns?: string[];
  /** Words in records that the adapter must skip. */
  excludedWords: string[];
  /** Adds a prompt with this text to the first session, as the harness would. */
  appendPrompt(home: string, text: string): void;
  /** A variable that relocates the harness's data, and the default `directory`, relative to the home, that it replaces. */
  directoryOverride?: { variable: string; directory: string };
}

export function writeTestFile(home: string, path: string, content: string | Uint8Array) {
  const file = join(home, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  return file;
}

export const toJsonl = (...records: unknown[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

/** Builds `Fixture.words` from a space-separated `list`. */
export const buildExpectedWords = (session: string, role: Role, list: string) =>
  list.split(" ").map((word) => ({ word, role, session }));

/** Builds `Fixture.excludedWords` by appending "noise" to each of the space-separated `kinds`. */
export const buildExcludedWords = (kinds: string) => kinds.split(/\s+/).map((kind) => `${kind}noise`);

export const createTextBlock = (text: string, fields = {}) => ({ type: "text", text, ...fields });
export const createToolUseBlock = (id: string, name: string, input: object) => ({ type: "tool_use", id, name, input });

/** Imports the fixture file named after `harness`. */
export const loadFixture = async (harness: string): Promise<Fixture> =>
  (await import(`../adapters/fixtures/${harness}.ts`)).default;
