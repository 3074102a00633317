/** Runs after every ordinary command, so it only compares a fingerprint. The setup code is loaded on demand. */
import { isEnvFlagSet } from "../core/config.ts";
import type { Environment } from "../core/environment.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import { logDebug } from "../lib/log.ts";
import { abbreviateHome } from "../lib/text.ts";
import { getSetupFingerprint } from "./harnesses.ts";
import { getStatePath, readIntegrationState } from "./state.ts";

/** Returns the announcements to print, and never throws. They are text because the daily job stores its own. */
export async function runAutoSetupIfNeeded(
  environment: Environment,
  formatNotice: (notice: Notice) => string,
): Promise<string[]> {
  const { home } = environment;
  if (isEnvFlagSet(home, "CI")) return [];
  try {
    const state = readIntegrationState(environment);
    if (state.isCorrupt) {
      const file = abbreviateHome(getStatePath(environment), home.directory);
      return [formatNotice(createNotice("setup.corruptState", { file }))];
    }
    const isUpToDate = state.appliedFingerprints.includes(getSetupFingerprint(home, state));
    if (isUpToDate && state.pendingNotices.length === 0) return [];
    const { runAutoSetup } = await import("./auto-setup.ts");
    return await runAutoSetup(environment, formatNotice);
  } catch (error) {
    // Usually the data directory is not writable, which the command's result has already reported.
    logDebug("automatic setup failed", error);
    return [];
  }
}
