import { describe, expect, test } from "bun:test";
import { parseConfig } from "../../src/core/config.ts";
import { addArrayEntry, removeArrayEntry } from "../../src/core/config-syntax.ts";
import { ExcludeRule, listEnclosingDirectories } from "../../src/core/exclude-rules.ts";

describe("parseConfig", () => {
  test.each([
    ["", {}],
    ['\ufeff# comment\r\nexclude = "~/a"\r\n', { exclude: ["~/a"] }],
    [
      "exclude = ['C:\\clients', '*acme*']\nroots = ['/mnt/home']",
      { exclude: ["C:\\clients", "*acme*"], roots: ["/mnt/home"] },
    ],
    ["archive = false", { archive: ["off"] }],
    ['archive = ["claude", "codex"]', { archive: ["claude", "codex"] }],
  ])("accepts %p", (text, expected) => {
    expect(parseConfig("config.toml", text)).toEqual(expected);
  });

  test.each([
    ['roots = []\nexlude = ["/a"]', 2, 'unknown key "exlude"'],
    ['# exclude\n\n[hark]\nexclude = ["/a"]', 3, 'unknown key "hark"'],
    ["\nconstructor = 1", 2, 'unknown key "constructor"'],
    ["roots = []\nexclude = ~/a", 2, "TOML Parse error"],
    ['exclude = [\n  "/a"\n  "/b"\n]', 3, "TOML Parse error"],
    ['exclude = ["/a"]\nexclude = ["/b"]', 2, "TOML Parse error"],
    ['exclude = [\n  "/a",\n  7,\n]', 3, "must be a string"],
    ['\n[exclude]\npath = "/a"', 2, "must be a string"],
    ['exclude = [\n  "/a",\n  "acme",\n]', 3, "must be an absolute path"],
    ['exclude = ["$HOME/*"]', 1, "must be an absolute path"],
    ['exclude = [""]', 1, "must be an absolute path"],
    ['exclude = ["C:\\temp"]', 1, "control character"],
    ['roots = ["backup"]', 1, "must be an absolute path"],
  ])("rejects %p at line %i", (text, line, expectedReason) => {
    expect(() => parseConfig("config.toml", text)).toThrow(
      new RegExp(`^config.toml, line ${line}: .*${expectedReason}`),
    );
  });
});

describe("editing an array", () => {
  test.each([
    "",
    "# note\narchive = 'off' # note",
    "exclude = [] # note\n",
    "exclude = '/a' # note\n",
    'exclude = ["/a", "/b"] # note\nroots = []\n',
    'exclude = [ # note\r\n  "/a", # note\r\n  "/b" # note\r\n]\r\n',
    "exclude = [\n  # note\n]\n",
  ])("adds and removes an entry of %p, keeping the comments and the other entries", (text) => {
    const entry = 'C:\\new "client"';
    const readEntries = (toml: string) => parseConfig("config.toml", toml).exclude ?? [];
    let editedText = addArrayEntry(text, "exclude", entry);
    expect(readEntries(editedText).toSorted()).toEqual([...readEntries(text), entry].toSorted());
    editedText = removeArrayEntry(editedText, "exclude", readEntries(editedText).indexOf(entry));
    expect(readEntries(editedText)).toEqual(readEntries(text));
    for (let index = readEntries(text).length - 1; index >= 0; index--)
      editedText = removeArrayEntry(editedText, "exclude", index);
    expect(readEntries(editedText)).toEqual([]);
    expect(editedText.split("# note")).toHaveLength(text.split("# note").length);
  });
});

test.each([
  ["/clients/acme", "/clients/acme", true],
  ["/clients/acme/", "/clients/acme/api/src", true],
  ["/clients/acme", "/clients/acme-blog", false],
  ["/clients/acme", "/clients", false],
  ["~/acme", "/home/dev/acme/api", true],
  ["/clients/*", "/clients/.hidden/api", true],
  ["/clients/*", "/clients", false],
  ["/clients/acme/**", "/clients/acme", true],
  ["*acme*", "/work/big-acme-app/src", true],
  ["**/acme", "/work/acme-blog", false],
  ["clients/{acme,initech}", "/srv/clients/initech/api", true],
  ["/work/[id]", "/work/[id]/page", true],
  ["/work/caf\u00e9", "/work/cafe\u0301", true],
  ["C:\\Clients\\Acme", "c:/clients/acme/api", true],
  ["~/acme", "\\\\wsl$\\Ubuntu\\home\\dev\\acme", true],
  ["/mnt/c/clients", "C:\\Clients\\Acme", true],
])("the rule %p on the project %p gives %p", (pattern, project, isMatch) => {
  expect(new ExcludeRule(pattern, "/home/dev").matchesAny(listEnclosingDirectories(project))).toBe(isMatch);
});
