/** Writes the plugin for Claude Code, Codex and Copilot CLI from the texts and handlers that `--setup` installs. */
import { join } from "node:path";
import { description, version } from "../../package.json";
import { SKILL_ID } from "../../src/core/self-invocation.ts";
import {
  buildListItem,
  type CommandHookHarness,
  hasFlatLayout,
  SUBSCRIPTIONS,
} from "../../src/integrations/hooks/handlers.ts";
import { PLUGIN_NAME } from "../../src/integrations/plugin.ts";
import { FIND_COMMAND_ID, renderFindCommand, renderSkill } from "../../src/integrations/skills/skill-texts.ts";

export const REPOSITORY_ROOT = join(import.meta.dir, "..", "..");
const PLUGIN_DIRECTORY = "bin/plugin";
/** Each harness prefers its own manifest, which names hooks with its own events and output. */
const MANIFEST_DIRECTORIES = { claude: ".claude-plugin", codex: ".codex-plugin", copilot: ".plugin" };

const toJsonText = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

function buildHooksFile(harness: CommandHookHarness): object {
  const entries = SUBSCRIPTIONS[harness].map((subscription) => [
    subscription[0],
    [buildListItem(harness, subscription, { harkArgv: ["hark"], variables: {} })],
  ]);
  return { ...(hasFlatLayout(harness) && { version: 1 }), hooks: Object.fromEntries(entries) };
}

/** Returns the text of each file, by its path in the repository. */
export function renderPluginFiles(): Record<string, string> {
  const name = PLUGIN_NAME;
  const plugins = [{ name, source: `./${PLUGIN_DIRECTORY}`, description }];
  const files: Record<string, string> = {
    ".claude-plugin/marketplace.json": toJsonText({ name, description, owner: { name }, plugins }),
    [`${PLUGIN_DIRECTORY}/.mcp.json`]: toJsonText({ mcpServers: { [name]: { command: "hark", args: ["--mcp"] } } }),
    [`${PLUGIN_DIRECTORY}/skills/${SKILL_ID}/SKILL.md`]: renderSkill([]),
    [`${PLUGIN_DIRECTORY}/skills/${FIND_COMMAND_ID}/SKILL.md`]: renderFindCommand([]),
  };
  for (const [harness, directory] of Object.entries(MANIFEST_DIRECTORIES)) {
    const hooks = `./hooks/${harness}.json`;
    const manifest = {
      name,
      version,
      description,
      author: { name },
      hooks,
      skills: "./skills/",
      mcpServers: "./.mcp.json",
    };
    files[`${PLUGIN_DIRECTORY}/${directory}/plugin.json`] = toJsonText(manifest);
    files[join(PLUGIN_DIRECTORY, hooks)] = toJsonText(buildHooksFile(harness as CommandHookHarness));
  }
  return files;
}

if (import.meta.main) {
  for (const [path, text] of Object.entries(renderPluginFiles())) await Bun.write(join(REPOSITORY_ROOT, path), text);
}
