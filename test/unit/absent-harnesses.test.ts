/** Every search loads the registry and runs each adapter's discovery, so an absent harness must cost almost nothing. */
import { expect, spyOn, test } from "bun:test";
import * as fs from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { createPresenceCheck, listBaseDirectories } from "../../src/adapters/presence.ts";
import { ADAPTERS } from "../../src/adapters/registry.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";

const ADAPTERS_DIRECTORY = join(import.meta.dir, "..", "..", "src", "adapters");
/** Every parser imports at least one of these. */
const PARSER_MODULES = ["formats/tool-calls.ts", "readers/jsonl.ts", "readers/json-file.ts"];
const MAX_EXISTENCE_CHECKS = 12;
const createTempDirectory = createTempDirectoryFactory();

function listStaticImports(entryPath: string) {
  const transpiler = new Bun.Transpiler({ loader: "ts" });
  const paths = new Set([entryPath]);
  for (const path of paths) {
    for (const { kind, path: specifier } of transpiler.scanImports(fs.readFileSync(path))) {
      if (kind === "import-statement" && specifier.startsWith(".")) paths.add(resolve(dirname(path), specifier));
    }
  }
  return [...paths].map((path) => relative(ADAPTERS_DIRECTORY, path));
}

test.each(ADAPTERS.map((adapter) => [adapter.name, adapter]))("%s is cheap while absent", (name, adapter) => {
  const modules = listStaticImports(join(ADAPTERS_DIRECTORY, "harnesses", name, "index.ts"));
  expect(modules.filter((module) => PARSER_MODULES.includes(module))).toEqual([]);

  const home = { directory: createTempDirectory(), env: {}, platform: process.platform };
  const context = { ...home, fullScan: false, listProjects: () => [], listKnownPaths: () => [], reportSkipped() {} };
  using existsSpy = spyOn(fs, "existsSync");
  using listSpy = spyOn(fs, "readdirSync");
  expect(adapter.transcripts.findSources(context)).toEqual([]);
  expect(listSpy).not.toHaveBeenCalled();
  expect(existsSpy).toHaveBeenCalled();
  expect(existsSpy.mock.calls.length).toBeLessThanOrEqual(MAX_EXISTENCE_CHECKS);
});

const adaptersWithNames = ADAPTERS.filter(({ directoryNames }) => directoryNames).map((adapter) => [
  adapter.name,
  adapter,
]);

test.each(adaptersWithNames)("%s is skipped only if none of the paths that it checks exists", (_name, adapter) => {
  const createHome = () => {
    const home = { directory: createTempDirectory(), env: {}, platform: process.platform };
    for (const directory of listBaseDirectories(home)) fs.mkdirSync(directory, { recursive: true });
    return home;
  };
  const emptyHome = createHome();
  expect(createPresenceCheck(emptyHome)(adapter)).toBe(false);

  const failQuery = () => expect.unreachable("an adapter that finds sources through the index cannot be skipped");
  const context = {
    ...emptyHome,
    fullScan: false,
    listProjects: failQuery,
    listKnownPaths: failQuery,
    reportSkipped() {},
  };
  using existsSpy = spyOn(fs, "existsSync");
  adapter.transcripts.findSources(context);
  const checkedPaths = existsSpy.mock.calls.map(([path]) => path);
  for (const path of checkedPaths.filter((checkedPath) => !fs.existsSync(checkedPath))) {
    const home = createHome();
    fs.mkdirSync(path.replace(emptyHome.directory, home.directory), { recursive: true });
    expect(createPresenceCheck(home)(adapter), path).toBe(true);
  }
});
