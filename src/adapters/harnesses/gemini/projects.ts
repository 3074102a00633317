/** Maps Gemini CLI's directories in `tmp` to project paths, which the transcripts do not contain. */
import { basename, dirname, join } from "node:path";
import { asObject, asText, readOptionalJson, readOptionalText } from "../../../lib/json.ts";

export const PROJECT_MARKER_FILE = ".project_root";
export const HASHED_DIRECTORY_NAME = /^[0-9a-f]{64}$/;

export function readProjectMarker(projectDirectory: string): string | undefined {
  return asText(readOptionalText(join(projectDirectory, PROJECT_MARKER_FILE))?.trim());
}

/** Returns each project path with the name of its directory in `tmpDirectory`. */
export function readProjectRegistry(tmpDirectory: string): [project: string, directoryName: unknown][] {
  return Object.entries(asObject(readOptionalJson(join(dirname(tmpDirectory), "projects.json")).projects));
}

export function findProject(projectDirectory: string): string | undefined {
  const directoryName = basename(projectDirectory);
  return (
    readProjectMarker(projectDirectory) ??
    readProjectRegistry(dirname(projectDirectory)).find(([, name]) => name === directoryName)?.[0]
  );
}

/**
 * Old versions named a directory by the SHA-256 of the project's path, which can only be matched against candidates.
 * Each of `candidateProviders` is called at most once, and only if the earlier ones have no match.
 */
export function createProjectHashResolver(
  ...candidateProviders: (() => string[])[]
): (hash: string) => string | undefined {
  const projectsByHash = new Map<string, string>();
  return (hash) => {
    while (!projectsByHash.has(hash) && candidateProviders.length > 0) {
      for (const project of candidateProviders.shift()?.() ?? [])
        projectsByHash.set(Bun.SHA256.hash(project, "hex"), project);
    }
    return projectsByHash.get(hash);
  };
}
