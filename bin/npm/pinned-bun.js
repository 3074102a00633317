// @ts-check
/** Finds and runs the Bun that package.json pins. Plain JavaScript, since it runs on Node before there is a Bun. */
import { spawn } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** The `bun` package holds a placeholder script of under a kilobyte until its install script has run. */
const MIN_RUNTIME_BYTES = 1_000_000;

/** Without these, the working directory could run code through hark, by its .env or bunfig.toml. */
export const IGNORE_LOCAL_CONFIG_FLAGS = [
  "--no-env-file",
  `--config=${process.platform === "win32" ? "NUL" : "/dev/null"}`,
];

/** @returns {string} The npm package that holds this machine's runtime. */
export function getRuntimePackage() {
  const system = process.platform === "win32" ? "windows" : process.platform;
  const architecture = process.arch === "arm64" ? "aarch64" : process.arch;
  const isMusl = system === "linux" && readFileSync("/proc/self/maps", "utf8").includes("ld-musl");
  return `@oven/bun-${system}-${architecture}${isMusl ? "-musl" : ""}`;
}

/** @param {string} path */
const isRuntime = (path) => (statSync(path, { throwIfNoEntry: false })?.size ?? 0) >= MIN_RUNTIME_BYTES;

/** @returns {string | undefined} */
function findBun() {
  try {
    const manifest = createRequire(import.meta.url).resolve("bun/package.json");
    const installedPath = join(dirname(manifest), "bin", "bun.exe");
    if (isRuntime(installedPath)) return installedPath;
    // Under --ignore-scripts the runtime stays in the platform's package.
    const directory = dirname(createRequire(manifest).resolve(`${getRuntimePackage()}/package.json`));
    return ["bun", "bun.exe"].map((name) => join(directory, "bin", name)).find(isRuntime);
  } catch {
    // One of the two packages is not installed.
    return undefined;
  }
}

/**
 * @param {string} message
 * @returns {never}
 */
export function exitWithError(message) {
  console.error(`hark: ${message}`);
  process.exit(3);
}

/**
 * Runs Bun with `args`, forwarding its streams, signals and exit status.
 * @param {string[]} args
 */
export function runBun(args) {
  const bun = findBun() ?? exitWithError("the Bun runtime is missing; install again, without --omit=optional");
  const child = spawn(bun, args, { stdio: "inherit" });
  /** @type {NodeJS.Signals[]} */
  const forwardedSignals = ["SIGINT", "SIGTERM", "SIGHUP"];
  for (const signal of forwardedSignals) process.on(signal, () => child.kill(signal));
  child.on("error", (error) => exitWithError(`cannot start ${bun}: ${error.message}`));
  child.on("exit", (code, signal) => {
    process.exitCode = code ?? 3;
    if (!signal) return;
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}
