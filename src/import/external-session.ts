/** The form in which the importer takes another search tool's sessions, and the helpers that the tools' readers share. */
import type { Database } from "bun:sqlite";
import { basename } from "node:path";
import { findAdapter } from "../adapters/registry.ts";
import type { SessionInfo } from "../core/session.ts";
import type { Turn } from "../core/turn.ts";
import type { JsonObject } from "../lib/json.ts";

/** One transcript, or one session of a harness's database. */
export interface ExternalSession {
  harness: string;
  /** The path at which the harness stored it. */
  path: string;
  /** Whether `path` holds other sessions too, and so may still exist after this one is deleted. */
  isSharedSource?: boolean;
  /** For Gemini, `id` may be only the first eight characters. */
  info: SessionInfo;
  modified?: number;
  /** A gzip file of the whole transcript. */
  copyPath?: string;
  /** The turns in the tool's index. */
  readTurns(): Iterable<Turn>;
}

const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/;
const TRANSCRIPT_EXTENSION = /(?:\.messages)?\.jsonl?(?:\.zstd?)?$/;
/** Some harnesses give every transcript the same name, and name its directory after the session. */
const GENERIC_FILE_NAME = /^(?:updates|events|context|wire|ui_messages|messages|session|transcript|main|agents)$/;

/** Derives a session's ID and parent from the path of its deleted transcript. */
export function inferSessionFromPath(harness: string, path: string): SessionInfo {
  const components = path.split(/[/\\]/).map((component) => component.replace(TRANSCRIPT_EXTENSION, ""));
  const name = components.findLast((component) => !GENERIC_FILE_NAME.test(component)) ?? basename(path);
  const parent = components.slice(0, components.lastIndexOf(name)).findLast((component) => UUID.test(component));
  if (name.startsWith("agent-")) return { id: name.slice("agent-".length), identity: parent, parent };
  if (harness === "gemini") return { id: /^session-.*-(\w{8})$/.exec(name)?.[1] ?? name, parent };
  // Codex and pi put the start time before the ID.
  const hasTimestamp = /\d{4}-\d\d-\d\dT/.test(name);
  return { id: (hasTimestamp ? UUID.exec(name)?.[0] : undefined) ?? name };
}

/** Returns hark's name for a harness, or `externalName` if hark has no adapter for it. */
export function toHarnessName(externalName: string): string {
  return findAdapter(externalName)?.name ?? externalName;
}

/** Returns every row with whichever columns this version of the tool has, or none if it has no such table. */
export function listTableRows(db: Database, table: string): JsonObject[] {
  const tableExists = db.query("SELECT 1 FROM sqlite_master WHERE name = ?").get(table);
  return tableExists ? db.query<JsonObject, []>(`SELECT * FROM ${table}`).all() : [];
}
