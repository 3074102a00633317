import { expect, test } from "bun:test";
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory, listSessions, runHark, runHarkJson } from "../support/hark.ts";
import { getIndexPath } from "../support/storage.ts";

const createHome = createTempDirectoryFactory();
const SECRET_TOKEN = `ghp_${"x9Y8".repeat(9)}`;
const ANNOTATED_FIELDS = { title: "find the zebra - part 2", note: "needs a giraffe", starred: true };

async function createAnnotatedHome() {
  const home = createHome();
  const { ref } = writeClaudeSession(home, { cwd: "/work/shop", steps: [{ user: "fix the rounding" }] });
  const { ref: otherRef } = writeClaudeSession(home, { steps: [{ user: "rounding again" }] });
  await runHarkJson(home, ["--rename", ref, ...ANNOTATED_FIELDS.title.split(" ")]);
  await runHarkJson(home, ["--note", ref, ANNOTATED_FIELDS.note]);
  await runHarkJson(home, ["--star", "--latest", "--project", "shop"]);
  return { home, ref, otherRef, path: join(home, ".hark", "annotations.json") };
}

test("names and notes are shown and searched, and stars filter", async () => {
  const { home, ref, otherRef, path } = await createAnnotatedHome();
  expect(await listSessions(home, ["--in", otherRef])).toMatchObject([{ note: null, starred: false }]);
  for (const query of ["zebra", "giraffes", "zebra giraffe"]) {
    expect(await listSessions(home, [query])).toMatchObject([{ ref, hits: [], ...ANNOTATED_FIELDS }]);
  }
  expect(await listSessions(home, ["zebra", "--user", "--strict"])).toEqual([]);
  expect(await listSessions(home, ["rounding", "--starred"])).toMatchObject([{ ref, hit_count: 1 }]);
  expect((await runHark(home, ["--starred"])).stdout).toMatch(
    /starred.*find the zebra.*\n +your note: needs a giraffe/,
  );
  expect((await runHark(home, ["--recap", ref])).stdout).toContain("your note: needs a giraffe");
  if (process.platform !== "win32") expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("each field is removed on its own, and a replaced note is printed", async () => {
  const { home, ref, path } = await createAnnotatedHome();
  const [session] = await listSessions(home, ["--rename", ref, ""]);
  expect(session).toMatchObject({ ...ANNOTATED_FIELDS, title: "fix the rounding" });
  expect(await runHarkJson(home, ["--note", ref, "-"], { stdin: `use\n${SECRET_TOKEN}\u001b[2J\n` })).toMatchObject({
    notes: ["the previous note was: needs a giraffe"],
    sessions: [{ note: "use\n[masked]" }],
  });
  await runHarkJson(home, ["--note", ref, ""]);
  expect(await listSessions(home, ["--unstar", ref])).toMatchObject([{ note: null, starred: false }]);
  expect(JSON.parse(readFileSync(path, "utf8")).sessions).toEqual([]);
});

test("they survive --reindex and the loss of the index", async () => {
  const { home, ref } = await createAnnotatedHome();
  expect(await listSessions(home, ["zebra", "--reindex"])).toMatchObject([{ ref, ...ANNOTATED_FIELDS }]);
  rmSync(getIndexPath(home));
  expect(await listSessions(home, ["giraffe"])).toMatchObject([{ ref, ...ANNOTATED_FIELDS }]);
});

test("parallel writers lose no change", async () => {
  const home = createHome();
  const refs = [1, 2, 3].map((n) => writeClaudeSession(home, { steps: [{ user: `task ${n}` }] }).ref);
  const calls = refs.flatMap((ref) => [
    ["--rename", ref, `name ${ref}`],
    ["--note", ref, `note ${ref}`],
    ["--star", ref],
  ]);
  await Promise.all(calls.map((args) => runHarkJson(home, args)));
  const sessions = await listSessions(home, ["--starred"]);
  expect(sessions).toHaveLength(3);
  for (const { ref, title, note } of sessions) expect([title, note]).toEqual([`name ${ref}`, `note ${ref}`]);
});

test.each(["--forget", "--exclude"])("%s removes them, and keeps those of other sessions", async (flag) => {
  const { home, ref, otherRef, path } = await createAnnotatedHome();
  await runHarkJson(home, ["--note", otherRef, "retained"]);
  const target = flag === "--forget" ? ref : "/work/sho*";
  await runHarkJson(home, [flag, target, "--yes"]);
  expect(readFileSync(path, "utf8")).not.toMatch(/zebra|giraffe|shop/);
  await runHarkJson(home, [flag.replace("--", "--un"), target]);
  expect(await listSessions(home, ["--in", ref])).toMatchObject([{ title: "fix the rounding", note: null }]);
  expect(await listSessions(home, ["retained"])).toMatchObject([{ ref: otherRef }]);
});

test("invalid input changes nothing, and an invalid file is named and kept", async () => {
  const { home, ref, path } = await createAnnotatedHome();
  const content = readFileSync(path, "utf8");
  for (const args of [
    ["--note", ref],
    ["--note", ref, "-"],
    ["--rename", ref, "x".repeat(101)],
    ["--star", "none"],
    ["--star", ref, "word"],
  ]) {
    expect((await runHark(home, args)).code).toBe(2);
  }
  expect(readFileSync(path, "utf8")).toBe(content);
  writeFileSync(path, content.slice(0, -10));
  expect(await runHark(home, ["--unstar", ref])).toMatchObject({ code: 3, stderr: expect.stringContaining(path) });
  expect(readFileSync(path, "utf8")).toBe(content.slice(0, -10));
});
