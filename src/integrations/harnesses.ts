/** The harnesses that are installed in a home, and a fingerprint of the inputs of automatic setup. */
import { existsSync, statSync } from "node:fs";
import { version } from "../../package.json";
import { ADAPTERS } from "../adapters/registry.ts";
import type { Adapter } from "../adapters/types.ts";
import { ENV_FLAG_NAMES } from "../core/config.ts";
import type { Home } from "../core/environment.ts";
import { logDebug } from "../lib/log.ts";
import { DAY_MS } from "../lib/time.ts";
import type { IntegrationState } from "./state.ts";

export function listInstalledHarnesses(home: Home): Adapter[] {
  return ADAPTERS.filter(({ integration }) => {
    const installDirectory = integration?.getInstallDirectory?.(home);
    return installDirectory !== undefined && existsSync(installDirectory);
  });
}

export function formatHarnessLabels(adapters: Adapter[]): string {
  return adapters.map(({ label }) => label).join(", ");
}

/** Returns 0 for a missing file, and -1 for an inaccessible one. */
function getChangeTime(path: string | undefined): number {
  if (path === undefined) return 0;
  try {
    return statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
  } catch (error) {
    logDebug(`cannot stat ${path}`, error);
    return -1;
  }
}

/** Changes whenever automatic setup could have work to do. Computed on every search. */
export function getSetupFingerprint(home: Home, { harkArgv }: IntegrationState): string {
  // Including the day retries a blocked step daily.
  const dayNumber = Math.floor(Date.now() / DAY_MS);
  const inputs: unknown[] = [version, process.execPath, dayNumber, getChangeTime(harkArgv?.at(-1))];
  for (const name of ENV_FLAG_NAMES) inputs.push(home.env[name]);
  for (const { integration } of listInstalledHarnesses(home)) {
    inputs.push(integration?.getInstallDirectory?.(home), getChangeTime(integration?.getRetention?.(home).file));
  }
  return Bun.hash(inputs.join(" ")).toString(36);
}
