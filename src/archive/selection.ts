/** Which harnesses are archived: all of them, unless HARK_ARCHIVE, or else `archive` in config.toml, is "off" or lists some. */
import { findAdapter } from "../adapters/registry.ts";
import { readConfig } from "../core/config.ts";
import type { Environment } from "../core/environment.ts";

export interface ArchiveSelection {
  includes(harness: string): boolean;
  /** The values that are neither a keyword nor a harness name. */
  unknown: string[];
}

export function getArchiveSelection({ home, configPath }: Environment): ArchiveSelection {
  const setting = home.env.HARK_ARCHIVE?.trim() || (readConfig(configPath)?.archive?.join() ?? "all");
  const values: string[] = setting.toLowerCase().match(/[^\s,]+/g) ?? ["off"];
  const unknown = values.filter((value) => value !== "all" && value !== "off" && !findAdapter(value));
  const isOff = values.includes("off");
  // A misspelled name must not leave its harness unarchived.
  const includesAll = values.includes("all") || unknown.length > 0;
  const selectedNames = new Set(values.map((value) => findAdapter(value)?.name));
  return { includes: (harness) => !isOff && (includesAll || selectedNames.has(harness)), unknown };
}
