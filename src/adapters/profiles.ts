/**
 * A profile is a harness directory that environment variables select, such as `CLAUDE_CONFIG_DIR`. Once sessions have
 * been found in a profile, it is also read by invocations that lack its variables.
 */
import { existsSync } from "node:fs";
import { isAbsolute, join, sep } from "node:path";
import type { Environment, Home } from "../core/environment.ts";
import { writeFileAtomic } from "../lib/fs.ts";
import { asObjects, asText, type JsonObject, readOptionalJson } from "../lib/json.ts";
import { logDebug } from "../lib/log.ts";
import type { Adapter, DiscoveryContext } from "./types.ts";

/** The value of each of a harness's own variables; undefined if it is unset. */
export type Profile = Home["env"];

const PROFILES_FILE = "profiles.json";
/** These configure the whole system, not one harness. */
const SYSTEM_VARIABLE = /^(?:XDG_|(?:LOCAL)?APPDATA$)/;

const profilesByEnvironment = new WeakMap<Environment, JsonObject>();

function readProfilesFile({ dataDirectory }: Environment): JsonObject {
  const path = join(dataDirectory, PROFILES_FILE);
  // Most users have no such file, and a thrown error costs more than this check.
  return existsSync(path) ? readOptionalJson(path) : {};
}

function toProfile(adapter: Adapter, values: JsonObject): Profile {
  const names = adapter.environmentVariables.filter((name) => !SYSTEM_VARIABLE.test(name));
  return Object.fromEntries(names.map((name) => [name, asText(values[name])]));
}

function listRememberedProfiles(environment: Environment, adapter: Adapter): Profile[] {
  const profilesByHarness = profilesByEnvironment.get(environment) ?? readProfilesFile(environment);
  profilesByEnvironment.set(environment, profilesByHarness);
  return asObjects(profilesByHarness[adapter.name]).map((values) => toProfile(adapter, values));
}

function applyProfile(home: Home, profile: Profile): Home {
  return { ...home, env: { ...home.env, ...profile } };
}

function containsPath(adapter: Adapter, home: Home, path: string): boolean {
  return adapter.transcripts.getTranscriptDirectories(home).some((directory) => path.startsWith(directory + sep));
}

/** Returns `environment.homes`, followed by the user's home under each other remembered profile of `adapter`. */
export function listHarnessHomes(environment: Environment, adapter: Adapter): Home[] {
  const profiles = listRememberedProfiles(environment, adapter);
  if (profiles.length === 0) return environment.homes;
  const currentProfile = toProfile(adapter, environment.home.env);
  const otherProfiles = profiles.filter((profile) => !Bun.deepEquals(profile, currentProfile));
  return [...environment.homes, ...otherProfiles.map((profile) => applyProfile(environment.home, profile))];
}

/** Call when sources were found in `context`, which must be the user's own home under the current variables. */
export function rememberCurrentProfile(environment: Environment, adapter: Adapter, context: DiscoveryContext): void {
  const currentProfile = toProfile(adapter, context.env);
  const values = Object.values(currentProfile).filter((value) => value !== undefined);
  const profiles = listRememberedProfiles(environment, adapter);
  if (values.length === 0 && profiles.length === 0) return;
  // A relative path would name another directory in a later invocation.
  if (!values.every(isAbsolute) || profiles.some((profile) => Bun.deepEquals(profile, currentProfile))) return;

  // The default profile is recorded only beside another, and only if it has been read.
  const defaultProfile = toProfile(adapter, {});
  const defaultHome = applyProfile(context, defaultProfile);
  if (profiles.length === 0 && context.listKnownPaths().some((path) => containsPath(adapter, defaultHome, path)))
    profiles.push(defaultProfile);
  const profilesByHarness = { ...readProfilesFile(environment), [adapter.name]: [...profiles, currentProfile] };
  profilesByEnvironment.set(environment, profilesByHarness);
  const path = join(environment.dataDirectory, PROFILES_FILE);
  try {
    writeFileAtomic(path, `${JSON.stringify(profilesByHarness, null, 2)}\n`, `${path}.${process.pid}.tmp`);
  } catch (error) {
    // The next invocation with these variables tries again.
    logDebug(`cannot write ${path}`, error);
  }
}

/** Returns the variables to set or unset so that the harness finds the transcript at `path`. */
export function getProfileOverrides(environment: Environment, adapter: Adapter, path: string): Profile {
  const { home } = environment;
  const profiles = listRememberedProfiles(environment, adapter);
  if (profiles.length === 0 || containsPath(adapter, home, path)) return {};
  const profile = profiles.find((candidate) => containsPath(adapter, applyProfile(home, candidate), path)) ?? {};
  return Object.fromEntries(Object.entries(profile).filter(([name, value]) => value !== asText(home.env[name])));
}
