// @ts-check
/** Used by every script in package.json: installs the dependencies if any is missing, then runs the pinned Bun. */
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { exitWithError, runBun } from "./pinned-bun.js";

const root = fileURLToPath(new URL("../..", import.meta.url));

/** @param {string} directory */
function readManifest(directory) {
  const path = join(directory, "package.json");
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
}

/** @returns {boolean} */
function isInstalled() {
  const { dependencies, devDependencies } = readManifest(root);
  return Object.entries({ ...dependencies, ...devDependencies }).every(
    ([name, version]) => readManifest(join(root, "node_modules", name)).version === version,
  );
}

/** Both installers follow package-lock.json, and with --no-save neither writes a lock file. */
function installDependencies() {
  // Progress goes to standard error, so that a first `--json` result still parses.
  /** @type {import("node:child_process").SpawnSyncOptions} */
  const options = { cwd: root, stdio: ["ignore", 2, 2] };
  const { status } = process.versions.bun
    ? spawnSync(process.execPath, ["install", "--no-save"], options)
    : spawnSync("npm install --no-save --no-audit --no-fund --include=dev", { ...options, shell: true });
  if (status !== 0) exitWithError("could not install the dependencies");
}

if (!isInstalled()) installDependencies();
runBun(process.argv.slice(2));
