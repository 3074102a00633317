/** The variables that hark needs when a scheduler or a harness starts it without the shell's environment. */
import { delimiter, resolve } from "node:path";
import { ADAPTERS } from "../../adapters/registry.ts";
import { type Environment, expandHome, type Home } from "../../core/environment.ts";

const HARK_VARIABLES = ["HARK_HOME", "HARK_INDEX", "HARK_ROOTS", "HARK_ARCHIVE", "HARK_MODEL", "OLLAMA_HOST"];

/** Returns those of hark's and the adapters' variables that are set. */
export function getJobEnvironment(environment: Environment): Record<string, string> {
  const { home, homes, cwd } = environment;
  const rootDirectories = homes.slice(1).map(({ directory }) => directory);
  // These may be relative to the current directory, which the job does not inherit.
  const absolutePaths: Home["env"] = {
    HARK_HOME: environment.dataDirectory,
    HARK_INDEX: environment.indexPath,
    HARK_ROOTS: rootDirectories.join(delimiter),
    HARK_MODEL: resolve(cwd, expandHome(home.env.HARK_MODEL ?? "", home.directory)),
  };
  const harnessVariables = ADAPTERS.flatMap((adapter) => adapter.environmentVariables).sort();
  const variables: Record<string, string> = {};
  for (const name of [...HARK_VARIABLES, ...harnessVariables]) {
    const value = home.env[name];
    if (value) variables[name] = absolutePaths[name] ?? value;
  }
  return variables;
}
