/** Resolves the name that a user gives for a session, in the index or in the archive. */
import { resolve } from "node:path";
import { UsageError } from "../lib/errors.ts";
import { type Environment, expandHome } from "./environment.ts";

export interface SessionLookup<Session> {
  /** `name` is a ref or a native ID. */
  findByName(name: string): Session[];
  findBySourcePath(absolutePath: string): Session[];
  /** `prefix` is the start of a ref or a native ID. */
  findByPrefix(prefix: string): Session[];
  /** Returns one line for the error that lists ambiguous candidates. */
  formatCandidate(session: Session): string;
}

const MAX_LISTED_CANDIDATES = 10;

/** Results print a session as `ref REF`, and users paste both words. */
export function normalizeRef(input: string): string {
  return input.trim().replace(/^ref\s+/, "");
}

function createAmbiguityError<Session>(name: string, candidates: Session[], lookup: SessionLookup<Session>): Error {
  const lines = candidates.slice(0, MAX_LISTED_CANDIDATES).map((session) => `  ${lookup.formatCandidate(session)}`);
  if (candidates.length > lines.length) lines.push(`  and ${candidates.length - lines.length} more`);
  return new UsageError(
    `"${name}" is ambiguous: it matches ${candidates.length} sessions. Use one of these refs:\n${lines.join("\n")}`,
  );
}

/** `input` is a ref, a native ID, a transcript path, or a prefix of a ref or ID. Throws if several sessions match. */
export function findSessionByRef<Session>(
  input: string,
  { cwd, home }: Environment,
  lookup: SessionLookup<Session>,
): Session | undefined {
  const name = normalizeRef(input);
  if (name === "") return undefined;
  const strategies = [
    () => lookup.findByName(name),
    () => lookup.findBySourcePath(resolve(cwd, expandHome(name, home.directory))),
    () => lookup.findByPrefix(name),
    () => lookup.findByPrefix(name.toLowerCase()),
    // A hit is printed as REF:N, and may be pasted in that form.
    () => lookup.findByName(name.replace(/:\d+(?:-\d*)?$/, "")),
  ];
  for (const findCandidates of strategies) {
    const candidates = findCandidates();
    if (candidates.length > 1) throw createAmbiguityError(name, candidates, lookup);
    if (candidates.length === 1) return candidates[0];
  }
  return undefined;
}

/** Whether `input` has the form of a ref, a generated ID or a transcript's path, and so is not a word to search for. */
export function looksLikeRef(input = ""): boolean {
  return /^[\da-f]{8}\b|^\S*\d\S{15}|\.jsonl?$/i.test(normalizeRef(input));
}
