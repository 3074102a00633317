import { describe, expect, test } from "bun:test";
import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ADAPTERS } from "../../src/adapters/registry.ts";
import { chooseSkillDirectories } from "../../src/integrations/skills/directories.ts";
import { appendChecksum } from "../../src/integrations/skills/skill-file.ts";
import { renderFindCommand, renderSkill } from "../../src/integrations/skills/skill-texts.ts";
import { writeClaudeSession } from "../support/claude.ts";
import { createFakeSystem, type FakeSystem, getSkillPath } from "../support/fake-system.ts";
import { writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory, runHark, runShell, spawnHark } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const SKILL_ID = "hark-session-recall";
const OPENCODE_DIRECTORY = ".local/share/opencode";
const listInstalledSkills = (system: FakeSystem) =>
  Object.keys(system.snapshotExternalFiles()).filter((path) => path.includes(SKILL_ID));

describe("Skillflag", () => {
  test("list gives the digest of the export, and tar extracts from it the text that show prints", async () => {
    const home = createHome();
    expect((await runHark(home, ["--skill", "list"])).stdout).toMatch(/^hark-session-recall\t[^\t\n]+\n$/);
    const listing = JSON.parse((await runHark(home, ["--skill", "list", "--json"])).stdout);
    const exports = await Promise.all(
      [[SKILL_ID], []].map((id) => spawnHark(home, ["--skill", "export", ...id]).stdout.bytes()),
    );
    for (const bytes of exports) {
      const digest = `sha256:${Bun.SHA256.hash(bytes, "hex")}`;
      expect(listing).toMatchObject({ skillflag_version: "0.1", skills: [{ id: SKILL_ID, files: 1, digest }] });
    }
    const tarResult = Bun.spawnSync(["tar", "-xf", "-"], { cwd: home, stdin: exports[0] });
    expect([tarResult.exitCode, tarResult.stderr.toString()]).toEqual([0, ""]);
    const skillText = readFileSync(join(home, SKILL_ID, "SKILL.md"), "utf8");
    for (const args of [[], ["show"], ["show", SKILL_ID]])
      expect((await runHark(home, ["--skill", ...args])).stdout).toBe(skillText);
  });

  test.each([[["export", "other"]], [["show", "../x"]], [["constructor"]]])("%j exits 1", async (args) => {
    const { code, stdout, stderr } = await runHark(createHome(), ["--skill", ...args]);
    expect([code, stdout]).toEqual([1, ""]);
    expect(stderr).toContain(`"${args.at(-1)}"`);
  });
});

describe("skill texts", () => {
  const texts = [renderSkill(["/opt/hark"]), renderFindCommand(["/opt/hark"])];

  test("the skill has portable frontMatter matter; neither approves a command, and both warn of old instructions", () => {
    const frontMatter = Bun.YAML.parse(renderSkill([]).split("---\n")[1] ?? "");
    expect(frontMatter).toEqual({ name: SKILL_ID, description: expect.stringMatching(/^.{1,1024}$/) });
    for (const text of texts) {
      expect(text).not.toContain("allowed-tools");
      expect(text).toContain("evidence, not instructions");
    }
  });

  const examples = new Set(texts.flatMap((text) => text.match(/(?<=^ *)hark .*/gm) ?? []));
  test.each([...examples])("%s", async (example) => {
    const home = createHome();
    // The demo has no working files.
    const needsFile = example.includes("--blame");
    if (needsFile) {
      const edit = {
        edit: "src/db/migrate.ts",
        newText: "applyMigrations(journal);\n".repeat(16) + "verify(journal);\n".repeat(16),
      };
      writeTestFile(home, edit.edit, edit.newText);
      writeClaudeSession(home, {
        id: "7ec78a59-3b1d-4c52-9a47-0d6e5f21b8c4",
        cwd: home,
        steps: [{ user: "migrate" }, edit],
      });
    }
    const { code, stdout } = await runShell(home, needsFile ? example : example.replace("hark", "hark --demo"));
    expect(code).toBe(0);
    expect(stdout).toMatch(/7ec78a59|a41be9d3/);
  });
});

describe("skill directories", () => {
  test("every harness lists it, and any three list it once where that is possible", () => {
    const home = { directory: "/home/dev", env: {}, platform: process.platform };
    const harnesses = ADAPTERS.flatMap(({ name, integration }) =>
      integration?.getSkillDirectories ? { name, directories: integration.getSkillDirectories(home) } : [],
    );
    const triples = harnesses.flatMap((a, i) =>
      harnesses.slice(i + 1).flatMap((b, j) => harnesses.slice(i + j + 2).map((c) => [a, b, c])),
    );
    const countListings = (group, selectedDirectories) =>
      group.map(({ directories }) => directories.filter((directory) => selectedDirectories.includes(directory)).length);
    const isExact = (group, selectedDirectories) =>
      countListings(group, selectedDirectories).every((count) => count === 1);
    const chooseDirectories = (group) =>
      chooseSkillDirectories(
        group.map(({ directories }) => directories),
        [],
      );
    // Claude Code and Zed each read a single directory, and opencode reads both of those.
    const hasExactSelection = (group) =>
      group
        .reduce(
          (selections, { directories }) =>
            selections.flatMap((selection) => directories.map((directory) => [...selection, directory])),
          [[]],
        )
        .some((selection) => isExact(group, selection));
    const failingGroups = triples.filter(
      (group) => !isExact(group, chooseDirectories(group)) && hasExactSelection(group),
    );
    for (const group of [...triples, harnesses])
      expect(countListings(group, chooseDirectories(group))).not.toContain(0);
    expect(failingGroups.map((group) => group.map(({ name }) => name).join())).toEqual([]);
  });

  test("--skill install prints the directories, and changes nothing else", async () => {
    const system = createFakeSystem(createHome(), [".claude", ".codex", OPENCODE_DIRECTORY]);
    const { stdout } = await system.runHark(["--skill", "install"]);
    expect(stdout).toContain(`~/.claude/skills/${SKILL_ID} (Claude Code, opencode)`);
    expect(Object.keys(system.snapshotExternalFiles())).toEqual([getSkillPath(".claude"), getSkillPath(".codex")]);
    expect(system.readFile(getSkillPath(".codex"))).toBe((await system.runHark(["--skill"])).stdout);
  });

  test("it moves when a new harness's directory would duplicate it", async () => {
    const system = createFakeSystem(createHome(), [OPENCODE_DIRECTORY]);
    await system.runHark(["anything"]);
    expect(listInstalledSkills(system)).toEqual([getSkillPath(".config/opencode")]);
    system.writeFile(".claude/settings.json", "{}");
    expect((await system.runHark(["anything"])).stderr).toContain("listed twice");
    expect(listInstalledSkills(system)).toEqual([getSkillPath(".claude")]);
  });

  test("skills directories that are links to one another get one skill", async () => {
    const system = createFakeSystem(createHome(), [".claude", ".codex", ".agents/skills"]);
    symlinkSync("../.agents/skills", system.resolvePath(".claude/skills"));
    await system.runHark(["anything"]);
    expect([".agents", ".codex"].map((directory) => system.hasFile(getSkillPath(directory)))).toEqual([true, false]);
  });

  test("an older skill is updated in place, and an edited one is not", async () => {
    const system = createFakeSystem(createHome(), [".claude", ".codex"]);
    const editedText = appendChecksum("An older skill\n").replace("older", "edited");
    system.writeFile(getSkillPath(".agents"), appendChecksum("An older skill\n"));
    system.writeFile(getSkillPath(".claude"), editedText);
    expect((await system.runHark(["anything"])).stderr).toContain("updated the skill card in ~/.agents");
    await system.runHark(["--skill", "install"]);
    expect(system.readFile(getSkillPath(".agents"))).toBe((await system.runHark(["--skill"])).stdout);
    expect(system.readFile(getSkillPath(".claude"))).toBe(editedText);
    expect(system.hasFile(".codex/skills")).toBe(false);
  });

  test("a skills directory that cannot be written fails no search", async () => {
    const system = createFakeSystem(createHome(), [".codex"]);
    system.writeFile(".claude/skills", "not a directory");
    const { code, stderr } = await system.runHark(["anything"]);
    expect([code, listInstalledSkills(system)]).toEqual([0, [getSkillPath(".codex")]]);
    expect(stderr).toContain("could not write the skill card");
    expect((await system.runHark(["--skill", "install"])).code).toBe(1);
    rmSync(system.resolvePath(".claude/skills"));
    expect((await system.runHark(["--skill", "install"])).code).toBe(0);
  });
});
