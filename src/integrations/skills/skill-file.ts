/** A SKILL.md written by hark ends in a checksum of its text, so a user's edit is detected without any stored state. */
import { existsSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { getUnwritableReason, replaceFile } from "../../lib/fs.ts";
import { readOptionalText } from "../../lib/json.ts";

const CHECKSUM_LINE = /\n<!-- hark keeps this file up to date until you edit it \(\w+\)\. -->\n$/;
const CHECKSUM_CHARS = 12;

export function appendChecksum(text: string): string {
  const checksum = Bun.SHA256.hash(text, "hex").slice(0, CHECKSUM_CHARS);
  return `${text}\n<!-- hark keeps this file up to date until you edit it (${checksum}). -->\n`;
}

/** Whether the file is exactly as some version of hark wrote it. */
export function isUnmodified(path: string): boolean {
  const text = readOptionalText(path);
  return text !== undefined && text === appendChecksum(text.replace(CHECKSUM_LINE, ""));
}

/** Writes the skill, unless the existing file is identical or belongs to the user. */
export function writeSkill(path: string, text: string): "installed" | "updated" | "upToDate" | "userModified" {
  const fileExists = existsSync(path);
  const content = appendChecksum(text);
  if (readOptionalText(path) === content) return "upToDate";
  if ((fileExists && !isUnmodified(path)) || getUnwritableReason(path)) return "userModified";
  replaceFile(path, content);
  return fileExists ? "updated" : "installed";
}

/** Also removes the skill's directory, if that leaves it empty. */
export function removeSkill(path: string): void {
  const directory = dirname(path);
  rmSync(path);
  if (readdirSync(directory).length === 0) rmdirSync(directory);
}
