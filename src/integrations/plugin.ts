/** Detects hark's plugin, which already gives a harness the skill, the MCP server and the hooks. */
import { join } from "node:path";
import type { Adapter } from "../adapters/types.ts";
import type { Home } from "../core/environment.ts";
import { asObject } from "../lib/json.ts";
import { readSettings } from "../lib/settings-file.ts";

export const PLUGIN_NAME = "hark";

/** In each table, the key is `NAME@MARKETPLACE`. */
const PLUGIN_TABLES: Record<string, [fileName: string, key: string]> = {
  claude: ["settings.json", "enabledPlugins"],
  codex: ["config.toml", "plugins"],
  copilot: ["settings.json", "enabledPlugins"],
};

export function hasPlugin({ name, integration }: Adapter, home: Home): boolean {
  const [fileName, key] = PLUGIN_TABLES[name] ?? [];
  const directory = integration?.getInstallDirectory?.(home);
  if (!fileName || !key || !directory) return false;
  const { data } = readSettings({ file: join(directory, fileName), allowsComments: true }, []);
  return Object.entries(asObject(data?.[key])).some(
    ([id, value]) => id.startsWith(`${PLUGIN_NAME}@`) && (value === true || asObject(value).enabled === true),
  );
}
