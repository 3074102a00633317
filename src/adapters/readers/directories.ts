/** The per-OS base directories that several harnesses use. */
import { join } from "node:path";
import type { Home } from "../../core/environment.ts";

/** The working directory of the CLIs that hark runs for summaries. Sessions there are hark's own, and are not indexed. */
export const SUMMARIZER_DIRECTORY = "hark-summariser";

export function getXdgDataHome(home: Home): string {
  return home.env.XDG_DATA_HOME || join(home.directory, ".local", "share");
}

export function getXdgConfigHome(home: Home): string {
  return home.env.XDG_CONFIG_HOME || join(home.directory, ".config");
}

export function getMacApplicationSupport(home: Home): string {
  return join(home.directory, "Library", "Application Support");
}

export function getWindowsAppData(home: Home): string {
  return home.env.APPDATA || join(home.directory, "AppData", "Roaming");
}

export function getWindowsLocalAppData(home: Home): string {
  return home.env.LOCALAPPDATA || join(home.directory, "AppData", "Local");
}

/** The settings directories of desktop programs, for every OS, since a home may be copied from another machine. */
export function listAppDataDirectories(home: Home): string[] {
  return [getXdgConfigHome(home), getMacApplicationSupport(home), getWindowsAppData(home)];
}

/** The settings directory of desktop programs on the OS of `home`. */
export function getAppDataDirectory(home: Home): string {
  if (home.platform === "win32") return getWindowsAppData(home);
  return home.platform === "darwin" ? getMacApplicationSupport(home) : getXdgConfigHome(home);
}

/** The skills directory that most harnesses read in addition to their own. */
export function getSharedSkillsDirectory(home: Home): string {
  return join(home.directory, ".agents", "skills");
}
