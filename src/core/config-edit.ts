/** Writes config.toml. The caller holds the archive and index locks. */
import { getUnwritableReason, replaceFile } from "../lib/fs.ts";
import { parseConfig, readConfigText } from "./config.ts";
import type { Environment } from "./environment.ts";

export function editConfig({ configPath }: Environment, editText: (text: string) => string): void {
  const unwritableReason = getUnwritableReason(configPath);
  if (unwritableReason) throw new Error(`${configPath} ${unwritableReason}, so it was not changed`);
  const text = editText(readConfigText(configPath) ?? "");
  parseConfig(configPath, text);
  replaceFile(configPath, text);
}
