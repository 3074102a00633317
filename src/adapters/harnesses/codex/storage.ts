/** The files of Codex and its forks: rollouts, one file with all titles, and a prompt log. */
import { existsSync } from "node:fs";
import { basename, join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { findPromptLog, type WalkOptions, walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source, SourceReader } from "../../types.ts";

/** The functions that parse files, and so are loaded on first use. */
interface RolloutReaders {
  readSource: SourceReader;
  listForkBases(source: Source): Promise<string[] | undefined>;
}

const ROLLOUT_FILE_NAME = /([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:_([\w-]+))?\.json/;
export const TITLES_FILE = "session_index.jsonl";
export const PROMPT_LOG_FILE = "history.jsonl";
export const ARCHIVED_DIRECTORY = "archived_sessions";
export const ROLLOUT_DIRECTORIES = ["sessions", ARCHIVED_DIRECTORY];

export const ROLLOUT_FILES: WalkOptions = {
  maxDepth: 3,
  includeFile: (name) =>
    name.startsWith("rollout-") && (name.endsWith(".jsonl") || name.endsWith(".jsonl.zst") || name.endsWith(".json")),
};

/** Returns the session ID in a rollout's name, and the `part` of a file that a rewind created. */
export function parseRolloutFileName(path: string): { id?: string; part?: string } {
  const [, id, part] = ROLLOUT_FILE_NAME.exec(basename(path)) ?? [];
  return { id, part };
}

/** While a rollout is being compressed or resumed, both forms exist, and the uncompressed one is newer. */
function removeCompressedDuplicates(paths: string[]): string[] {
  if (!paths.some((path) => path.endsWith(".zst"))) return paths;
  const pathSet = new Set(paths);
  return paths.filter((path) => !(path.endsWith(".zst") && pathSet.has(path.slice(0, -".zst".length))));
}

function findSources(context: DiscoveryContext, configDirectory: string): Source[] {
  if (!existsSync(configDirectory)) return [];
  const paths = removeCompressedDuplicates(
    ROLLOUT_DIRECTORIES.flatMap((name) => walkFiles(context, join(configDirectory, name), ROLLOUT_FILES)),
  );
  const titlesPath = join(configDirectory, TITLES_FILE);
  if (existsSync(titlesPath)) paths.push(titlesPath);
  return [...paths.map((path) => ({ path })), ...findPromptLog(join(configDirectory, PROMPT_LOG_FILE))];
}

/** `codex archive` moves a rollout to another directory of the same root, and compression adds a suffix. */
function getCanonicalPath(path: string): string {
  const rootLength = Math.max(...ROLLOUT_DIRECTORIES.map((name) => path.lastIndexOf(sep + name + sep)));
  return rootLength < 0 ? path : join(path.slice(0, rootLength), basename(path, ".zst"));
}

export function createRolloutStorage(
  getConfigDirectory: (home: Home) => string,
  loadReaders: () => RolloutReaders,
): Pick<Adapter, "transcripts" | "archive"> {
  return {
    transcripts: {
      getTranscriptDirectories: (home) => ROLLOUT_DIRECTORIES.map((name) => join(getConfigDirectory(home), name)),
      findSources: (context) => findSources(context, getConfigDirectory(context)),
      readSource: (request, sink) => loadReaders().readSource(request, sink),
      getGroupKey: ({ path }) => parseRolloutFileName(path).id,
    },
    archive: {
      restoreHooks: {
        listDependencies: (source) => loadReaders().listForkBases(source),
        getCanonicalPath,
        listExternalFiles: (home) => [join(getConfigDirectory(home), TITLES_FILE)],
      },
    },
  };
}
