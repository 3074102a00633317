/** Rules out absent harnesses in one loop, which is several times faster than running each adapter's discovery. */
import { existsSync } from "node:fs";
import { sep } from "node:path";
import type { Home } from "../core/environment.ts";
import { getWindowsLocalAppData, getXdgDataHome, listAppDataDirectories } from "./readers/directories.ts";
import type { Adapter } from "./types.ts";

/** The variables that `listBaseDirectories` applies. */
const BASE_VARIABLES = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "APPDATA", "LOCALAPPDATA"];

/** The directories in which programs keep their data and settings, on every OS. */
export function listBaseDirectories(home: Home): string[] {
  return [...listAppDataDirectories(home), getXdgDataHome(home), getWindowsLocalAppData(home)];
}

/** Returns a function that is false only for an adapter that can find no source in `home`. */
export function createPresenceCheck(home: Home): (adapter: Adapter) => boolean {
  const baseDirectories = listBaseDirectories(home).filter((directory) => existsSync(directory));
  const hasDirectory = (name: string): boolean =>
    name.startsWith(".")
      ? existsSync(home.directory + sep + name)
      : baseDirectories.some((directory) => existsSync(directory + sep + name));
  const isOverridden = (variable: string): boolean => Boolean(home.env[variable]) && !BASE_VARIABLES.includes(variable);
  return ({ directoryNames, environmentVariables }) =>
    !directoryNames || directoryNames.some(hasDirectory) || environmentVariables.some(isOverridden);
}
