/** The benchmark: `bun test/bench/run.ts --help`. Prepares with the network, then measures without it. */
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getErrorMessage } from "../../src/lib/errors.ts";
import { parseOptions, USAGE } from "./options.ts";
import { type Plan, preparePlan, requireProgram } from "./prepare.ts";
import { renderMarkdown } from "./report.ts";
import type { Results } from "./results.ts";

const readResults = (path: string): Results => JSON.parse(readFileSync(path, "utf8"));

/** The process namespace shows the measurer only its own children, and ends every one of them with it. */
function measureInIsolation(plan: Plan): number {
  const planFile = join(plan.tempDirectory, "plan.json");
  writeFileSync(planFile, JSON.stringify(plan));
  const asRoot = process.getuid?.() === 0 ? [] : ["--map-root-user"];
  const unshare = [requireProgram("unshare"), ...asRoot, "--net", "--pid", "--mount-proc", "--kill-child"];
  const command = [...unshare, process.execPath, join(import.meta.dir, "measure.ts"), planFile];
  const env = { HOME: plan.tempDirectory };
  return Bun.spawnSync(command, { env, cwd: plan.tempDirectory, stdio: ["ignore", "inherit", "inherit"] }).exitCode;
}

function main(args: string[]): number {
  const options = parseOptions(args);
  if (options.help) {
    console.log(USAGE);
    return 0;
  }
  const plan = preparePlan(options, ["bun test/bench/run.ts", ...args.map(Bun.$.escape)].join(" "));
  rmSync(options.json, { force: true });
  const code = measureInIsolation(plan);
  rmSync(plan.tempDirectory, { recursive: true, force: true });
  if (existsSync(options.json)) {
    console.log(renderMarkdown(readResults(options.json)));
    console.error(`raw figures: ${options.json}`);
  }
  return code ?? 1;
}

try {
  process.exitCode = main(process.argv.slice(2));
} catch (error) {
  console.error(`bench: ${getErrorMessage(error)}; see --help`);
  process.exitCode = 2;
}
