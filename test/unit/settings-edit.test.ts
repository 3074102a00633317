import { describe, expect, test } from "bun:test";
import { existsSync, linkSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { removeJsonKey, setJsonKey } from "../../src/lib/json-edit.ts";
import { removeSetting, updateSetting } from "../../src/lib/settings-edit.ts";
import { writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";

const createDirectory = createTempDirectoryFactory();

describe("JSON text", () => {
  const data = { 'a"}': ["]", { b: "\\" }], servers: { other: { hark: 1 } }, z: null };

  test.each([0, 2, 4, "\t"])("adding and removing a key restores the text, indented by %p", (indent) => {
    const text = JSON.stringify(data, null, indent);
    for (const parent of ["servers", "absent"]) {
      const editedText = setJsonKey(text, [parent, "hark"], { args: ["$&"] });
      expect(JSON.parse(editedText)[parent].hark).toEqual({ args: ["$&"] });
      if (indent) expect(editedText).toBe(JSON.stringify(JSON.parse(editedText), null, indent));
      expect(removeJsonKey(editedText, [parent, "hark"])).toBe(text);
    }
  });

  test.each([
    ['{\n  "a": [1, 2]\n}', '{\n  "a": [1, 2],\n  "k": 1\n}'],
    ['{\n  "a": 1,\n}', '{\n  "a": 1,\n  "k": 1,\n}'],
    ['{\n  "a": 1 // x\n}', '{\n  "a": 1, // x\n  "k": 1\n}'],
    ['{\r\n  "a": 1, // x\r\n}', '{\r\n  "a": 1, // x\r\n  "k": 1,\r\n}'],
    ['{\n  "a": 1\n  // "b": 2\n}', '{\n  "a": 1,\n  "k": 1\n  // "b": 2\n}'],
  ])("a key added to %j changes no other line", (text, expectedText) => {
    expect(setJsonKey(text, ["k"], 1)).toBe(expectedText);
    expect(removeJsonKey(expectedText, ["k"])).toBe(text);
  });

  test.each([
    ['{"s": {"k": [1],"b": 2}}', '{"s": {"b": 2}}'],
    ['{"s": {\n  "k": 1,\n  // about b\n  "b": 2\n}}', '{"s": {\n  // about b\n  "b": 2\n}}'],
    ['{"s": {\n  "b": 2, // about b\n  "k": 1}}', '{"s": {\n  "b": 2 // about b\n  }}'],
    ['{"s": {/* none yet */"k": 1}}', '{"s": {/* none yet */}}'],
  ])("removing a key from %j keeps its neighbours and their comments", (text, expectedText) => {
    expect(removeJsonKey(text, ["s", "k"])).toBe(expectedText);
  });
});

describe("TOML text", () => {
  test.each([
    ["", "[storage]\nttl = 9\n"],
    ["a = 1", "a = 1\n\n[storage]\nttl = 9\n"],
    ["\uFEFF[ storage ] # x\r\nb = 1\r\n[ui]\r\n", "\uFEFF[ storage ] # x\r\nttl = 9\r\nb = 1\r\n[ui]\r\n"],
    ["storage.b = 1\n", "storage.ttl = 9\nstorage.b = 1\n"],
    ["storage = { b = 1 }\n", "storage = { ttl = 9, b = 1 }\n"],
    ["storage = {}\n", "storage = { ttl = 9 }\n"],
    ["[storage.cache]\nb = 1\n", "[storage.cache]\nb = 1\n\n[storage]\nttl = 9\n"],
    ["[ui]\nstorage.b = 1\n", "[ui]\nstorage.b = 1\n\n[storage]\nttl = 9\n"],
    ['a = """\n[storage]\n"""\n', 'a = """\n[storage]\n"""\n\n[storage]\nttl = 9\n'],
  ])("a key is added to %j", (text, expectedText) => {
    const file = writeTestFile(createDirectory(), "config.toml", text);
    updateSetting({ file }, ["storage", "ttl"], () => 9);
    expect(readFileSync(file, "utf8")).toBe(expectedText);
  });
});

describe("files", () => {
  const createFile = (text: string) => writeTestFile(createDirectory(), "settings.json", text);
  const readJson = (file: string) => JSON.parse(readFileSync(file, "utf8"));

  test.each([true, false])("a concurrent write is preserved; the file existed before: %p", (fileExisted) => {
    const file = fileExisted ? createFile('{"a": 1}') : join(createDirectory(), "settings.json");
    let attemptCount = 0;
    updateSetting({ file }, ["k"], () => {
      if (attemptCount++ === 0) writeFileSync(file, '{"a": 2}');
      return 9;
    });
    expect(readJson(file)).toEqual({ a: 2, k: 9 });
    expect(readdirSync(dirname(file))).toEqual(["settings.json"]);
  });

  test("a file that changes during every attempt is not overwritten", () => {
    const file = createFile("{}");
    let writeCount = 0;
    const writeConcurrently = () => {
      writeFileSync(file, JSON.stringify({ a: ++writeCount }));
      return 9;
    };
    expect(() => updateSetting({ file }, ["k"], writeConcurrently)).toThrow("another program changed the file");
    expect(readJson(file)).toEqual({ a: writeCount });
  });

  test("a file with another hard link is emptied in place, not deleted", () => {
    const file = createFile('{"s": {"k": "a long value"}}');
    linkSync(file, `${file}.link`);
    removeSetting({ file }, ["s", "k"], true);
    expect([existsSync(file), readFileSync(`${file}.link`, "utf8")]).toEqual([true, "{}"]);
  });

  test("an edit that a repeated key would override is rejected", () => {
    const text = '{"s": {}, "s": {"a": 1}}';
    const file = createFile(text);
    expect(() => updateSetting({ file }, ["s", "k"], () => 9)).toThrow('repeated or unusual "s" key');
    expect(readFileSync(file, "utf8")).toBe(text);
  });
});
