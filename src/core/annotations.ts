/** The names, notes and stars that the user gave to sessions. They cannot be derived again, so they are not in the index. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { getErrorMessage } from "../lib/errors.ts";
import { replaceFile } from "../lib/fs.ts";
import { isObject, readText, tryParseJson } from "../lib/json.ts";
import { withLock } from "../lib/lock.ts";
import type { Environment } from "./environment.ts";
import { getSessionKey } from "./session-key.ts";

export interface AnnotationFields {
  title?: string;
  note?: string;
  starred?: boolean;
}

/** An element of the file's `sessions`. `parent` and `project` let an exclude rule match it without the index. */
export interface Annotation extends AnnotationFields {
  harness: string;
  id: string;
  identity?: string;
  parent?: string;
  project?: string;
}

/** By session key. */
export type Annotations = Map<string, Annotation>;

const FORMAT_VERSION = 1;
const OPTIONAL_TEXT_FIELDS = ["identity", "parent", "project", "title", "note"];

const getAnnotationsPath = ({ dataDirectory }: Environment): string => join(dataDirectory, "annotations.json");

function isAnnotation(value: unknown): value is Annotation {
  if (!isObject(value) || typeof value.harness !== "string" || typeof value.id !== "string") return false;
  return OPTIONAL_TEXT_FIELDS.every((field) => typeof (value[field] ?? "") === "string");
}

function parseAnnotations(text: string): Annotation[] {
  const document = tryParseJson(text);
  if (!isObject(document)) throw new Error("it is not a JSON object");
  const { version, sessions } = document;
  if (version !== FORMAT_VERSION) throw new Error(`its version is ${version}, expected ${FORMAT_VERSION}`);
  if (!Array.isArray(sessions) || !sessions.every(isAnnotation)) throw new Error('"sessions" has an invalid element');
  return sessions;
}

/** Throws for a file that is invalid, so that no write replaces it. */
export function readAnnotations(environment: Environment): Annotations {
  const path = getAnnotationsPath(environment);
  if (!existsSync(path)) return new Map();
  try {
    return new Map(parseAnnotations(readText(path)).map((entry) => [getSessionKey(entry.harness, entry), entry]));
  } catch (error) {
    throw new Error(
      `cannot read the names and notes in ${path}: ${getErrorMessage(error)}; repair the file or move it away`,
    );
  }
}

/** Lets `update` change the stored annotations, under their lock. Those with no field left are removed. */
export function updateAnnotations<Result>(
  environment: Environment,
  update: (annotations: Annotations) => Result,
): Promise<Result> {
  return withLock(environment.lockPaths.annotations, {}, () => {
    const annotations = readAnnotations(environment);
    const oldJson = JSON.stringify([...annotations.values()]);
    const result = update(annotations);
    const sessions = [...annotations.values()].filter(({ title, note, starred }) => title || note || starred);
    if (JSON.stringify(sessions) !== oldJson) {
      replaceFile(
        getAnnotationsPath(environment),
        `${JSON.stringify({ version: FORMAT_VERSION, sessions }, null, 2)}\n`,
      );
    }
    return result;
  });
}

export function removeAnnotations(
  environment: Environment,
  shouldRemove: (annotation: Annotation) => boolean,
): Promise<void> {
  return updateAnnotations(environment, (annotations) => {
    for (const [key, annotation] of annotations) {
      if (shouldRemove(annotation)) annotations.delete(key);
    }
  });
}
