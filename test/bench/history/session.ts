/** A synthetic session, before and after conversion to one harness's format. */
import type { Step, TextGenerator } from "./text-generator.ts";

export interface Session {
  id: string;
  cwd: string;
  start: number;
  steps: Step[];
}

export interface Transcript {
  /** Relative to HOME. */
  path: string;
  records: object[];
}

export type TranscriptBuilder = (session: Session, generator: TextGenerator) => Transcript;

const RECORD_MS = 4000;

export const getRecordTime = (session: Session, index: number): string =>
  new Date(session.start + index * RECORD_MS).toISOString();

export const toJsonLines = (records: object[]): string =>
  records.map((record) => `${JSON.stringify(record)}\n`).join("");
