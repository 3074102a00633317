import { join } from "node:path";
import { writeFileAtomic } from "../../lib/fs.ts";
import { logDebug } from "../../lib/log.ts";
import type { CliContext, CliInvoker } from "../backend.ts";

/** The read-only sandbox and `approval_policy` contain any tool that a newer Codex adds. */
const EXEC_ARGS = ["exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only", "--color", "never"];
const CONFIG_OVERRIDES = [
  "approval_policy=never",
  "features.shell_tool=false",
  "agents.enabled=false",
  "web_search=disabled",
  "tools.experimental_request_user_input.enabled=false",
  "tools.update_plan.enabled=false",
  "project_doc_max_bytes=0",
];
const DISABLED_FEATURES = [
  "view_image",
  "multi_agent",
  "apps",
  "plugins",
  "goals",
  "hooks",
  "sleep_tool",
  "image_generation",
];
/** These catalog fields add tools, such as `apply_patch` and `exec`, that no configuration key removes. */
const TOOL_FREE_MODEL_FIELDS = {
  apply_patch_tool_type: null,
  experimental_supported_tools: [],
  multi_agent_version: null,
  shell_type: "disabled",
  supports_search_tool: false,
  tool_mode: null,
};

function toConfigArgs(overrides: string[]): string[] {
  return overrides.flatMap((override) => ["-c", override]);
}

/** The set of features varies by version, and an unknown name is a fatal error. */
async function buildFeatureOverrides({ runCli }: CliContext): Promise<string[]> {
  const supportedFeatures = new Set((await runCli(["features", "list"])).match(/^\w+/gm));
  return DISABLED_FEATURES.filter((name) => supportedFeatures.has(name)).map((name) => `features.${name}=false`);
}

/** Writes a copy of Codex's model catalog in which no model has tools, and returns the override that selects it. */
async function writeToolFreeCatalog({ runCli, workingDirectory }: CliContext): Promise<string> {
  const { models }: { models: object[] } = JSON.parse(await runCli(["debug", "models"]));
  const catalog = { models: models.map((model) => ({ ...model, ...TOOL_FREE_MODEL_FIELDS })) };
  const catalogPath = join(workingDirectory, "codex-models.json");
  writeFileAtomic(catalogPath, JSON.stringify(catalog), `${catalogPath}.${process.pid}`);
  // The value is parsed as TOML, whose basic strings use JSON's escapes.
  return `model_catalog_json=${JSON.stringify(catalogPath)}`;
}

/** Codex has no switch for all MCP servers. If they cannot be disabled by name, the user's configuration is ignored. */
async function buildDisableMcpArgs({ runCli }: CliContext, configArgs: string[]): Promise<string[]> {
  try {
    const servers: { name: string }[] = JSON.parse(await runCli(["mcp", "list", "--json", ...configArgs]));
    if (servers.every(({ name }) => /^[\w-]+$/.test(name))) {
      return toConfigArgs(servers.map(({ name }) => `mcp_servers.${name}.enabled=false`));
    }
  } catch (error) {
    logDebug("codex mcp list failed", error);
  }
  return ["--ignore-user-config"];
}

export const invokeCodex: CliInvoker = async (context, instruction, input) => {
  const featureOverrides = await buildFeatureOverrides(context);
  const catalogOverride = await writeToolFreeCatalog(context);
  const configArgs = toConfigArgs([...CONFIG_OVERRIDES, ...featureOverrides, catalogOverride]);
  const disableMcpArgs = await buildDisableMcpArgs(context, configArgs);
  return context.runCli([...EXEC_ARGS, ...configArgs, ...disableMcpArgs, instruction], input);
};
