/** Reads a harness's optional configuration files. A missing or invalid file gives an empty object. */
import { existsSync } from "node:fs";
import { asObject, type JsonObject, readText } from "../../lib/json.ts";
import { logDebug } from "../../lib/log.ts";

function readOptionalConfig(path: string, parseText: (text: string) => unknown): JsonObject {
  if (!existsSync(path)) return {};
  try {
    return asObject(parseText(readText(path)));
  } catch (error) {
    logDebug(`cannot parse ${path}`, error);
    return {};
  }
}

export function readOptionalYaml(path: string): JsonObject {
  return readOptionalConfig(path, (text) => Bun.YAML.parse(text));
}

export function readOptionalJsonc(path: string): JsonObject {
  return readOptionalConfig(path, (text) => Bun.JSONC.parse(text));
}

export function readOptionalToml(path: string): JsonObject {
  return readOptionalConfig(path, (text) => Bun.TOML.parse(text));
}
