/** Selects skill directories so that each harness lists the skill once, although many read several directories. */

/**
 * `searchPaths` has one list per harness: the directories that it reads, its own first. `fixedDirectories` are those
 * whose skill hark must not move. Returns those, and the directories to add to them.
 */
export function chooseSkillDirectories(searchPaths: string[][], fixedDirectories: string[]): string[] {
  const selectedDirectories = new Set(fixedDirectories);
  const isCovered = (searchPath: string[]): boolean =>
    searchPath.some((directory) => selectedDirectories.has(directory));
  const listSearchPathsWith = (directory = ""): string[][] =>
    searchPaths.filter((searchPath) => searchPath.includes(directory));
  // Harnesses with a single directory come first, then those whose own directory is read by the most others.
  const getPriority = (searchPath: string[]): number =>
    (searchPath.length === 1 ? searchPaths.length : 0) + listSearchPathsWith(searchPath[0]).length;

  for (const searchPath of searchPaths.toSorted((a, b) => getPriority(b) - getPriority(a))) {
    if (isCovered(searchPath)) continue;
    // If every directory would duplicate the skill for another harness, a duplicate is better than no skill.
    const directory = searchPath.find((candidate) => !listSearchPathsWith(candidate).some(isCovered)) ?? searchPath[0];
    if (directory) selectedDirectories.add(directory);
  }
  return [...selectedDirectories];
}
