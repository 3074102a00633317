import { dirname } from "node:path";

/** Returns `directories` and all of their ancestors, each once. */
export function listWithAncestors(directories: string[]): string[] {
  const visited = new Set<string>();
  for (const start of directories) {
    for (let directory = start; !visited.has(directory); directory = dirname(directory)) visited.add(directory);
  }
  return [...visited];
}
