/** Identifies reruns of a shell command. */

const LEADING_CD = /^cd ("[^"]*"|'[^']*'|\S+) ?(?:&&|;) ?/;

/**
 * Removes what cannot change a command's exit status: extra white space, `2>&1`, and a leading `cd` into `project`.
 * Pipes stay, since `| tail` replaces the status of the command before it.
 */
export function normalizeCommand(command: string, project?: string): string {
  const line = command
    .replace(/\s\s+|[^\S ]/g, " ")
    .replaceAll(" 2>&1", "")
    .trim();
  const [cdPrefix, directory] = LEADING_CD.exec(line) ?? [];
  const isProjectDirectory = directory !== undefined && directory.replace(/^["']|\/?["']?$/g, "") === project;
  return cdPrefix && isProjectDirectory ? line.slice(cdPrefix.length) : line;
}

export function hashCommand(command: string, project?: string): number {
  return Bun.hash.xxHash32(normalizeCommand(command, project));
}
