import { sep } from "node:path";

export function truncateText(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const prefix = text.slice(0, maxChars - 1).trimEnd();
  // The cut may have split a surrogate pair.
  return `${prefix.toWellFormed()}…`;
}

/** Replaces a leading `home` with `~`. The result has forward slashes, which PowerShell and Git Bash both accept. */
export function abbreviateHome(path: string, home: string): string {
  return home.length > 1 && (path + sep).startsWith(home + sep)
    ? `~${path.slice(home.length).replaceAll(sep, "/")}`
    : path;
}

/** `noun` is in the singular, and must have a regular plural. */
export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
