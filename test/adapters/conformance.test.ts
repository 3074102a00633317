/** The contract of every adapter, checked on its fixture. */
import { describe, expect, test } from "bun:test";
import { cpSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ADAPTERS } from "../../src/adapters/registry.ts";
import { collectSessions } from "../support/collecting-sink.ts";
import { loadFixture } from "../support/fixture.ts";
import {
  countHits,
  createTempDirectoryFactory,
  listSessions,
  type RunOptions,
  readTurns,
  runHarkJson,
} from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();
const fixtureFileNames = readdirSync(join(import.meta.dir, "fixtures"));
const listAllSessions = (home: string, options?: RunOptions) => listSessions(home, ["-n", "1000"], options);
const getSortedIds = (sessions) => sessions.map(({ id }) => id).sort();

async function readTurnsByRef(home: string, options?: RunOptions) {
  const refs = (await listAllSessions(home, options)).map(({ ref }) => ref);
  return Object.fromEntries(await Promise.all(refs.map(async (ref) => [ref, await readTurns(home, ref, options)])));
}

test.each(ADAPTERS.map(({ name }) => name))("%s has a fixture", (name) => {
  expect(fixtureFileNames).toContain(`${name}.ts`);
});

for (const { name, aliases = [], caller, environmentVariables } of ADAPTERS) {
  const { sessionVariables = [], callerFlagVariable } = caller ?? {};
  if (!fixtureFileNames.includes(`${name}.ts`)) continue;
  const fixture = await loadFixture(name);
  const [firstSession] = fixture.sessions;
  const writeFixtureHome = () => {
    const home = createTempDirectory();
    fixture.write(home);
    return home;
  };

  describe(name, () => {
    const home = writeFixtureHome();

    test("lists its sessions, and skips nothing", async () => {
      const sessions = await listAllSessions(home);
      expect(getSortedIds(sessions)).toEqual(getSortedIds(fixture.sessions));
      for (const { resume, project, ...fields } of fixture.sessions) {
        const session = sessions.find(({ id }) => id === fields.id);
        expect(session).toMatchObject({ ...fields, harness: name, on_disk: true });
        if (project !== undefined) expect(session.project).toBe(project?.replace(/^~/, home) ?? null);
        if (resume) expect(session.resume).toContain(resume);
      }
      expect((await runHarkJson(home, ["--where"])).skipped).toEqual([]);
    });

    test("is selected by its flag and its aliases", async () => {
      expect(await listSessions(home, [`--${name}`, ...aliases.map((alias) => `--${alias}`)])).toHaveLength(
        fixture.sessions.length,
      );
      expect(await listSessions(home, ["-p", name === "claude" ? "codex" : "claude"])).toEqual([]);
    });

    test("finds each word once, in its role and its session", async () => {
      const hitLists = fixture.words.map(async ({ word, role }) => {
        const sessions = await listSessions(home, [word, "--role", role, "--strict"]);
        return sessions.flatMap(({ id, hits }) => hits.map((hit) => ({ word, role: hit.role, session: id })));
      });
      expect((await Promise.all(hitLists)).flat()).toEqual(fixture.words);
    });

    test("indexes no harness-generated text", async () => {
      expect(await listSessions(home, [fixture.excludedWords.join(" OR "), "--everything", "--strict"])).toEqual([]);
    });

    test("keeps turn numbers after an append, --reindex, a copy in HARK_ROOTS and deletion", async () => {
      const [home, copiedHome] = [writeFixtureHome(), createTempDirectory()];
      cpSync(home, copiedHome, { recursive: true });
      const options = { env: { HARK_HOME: createTempDirectory() } };
      const turnsBefore = await readTurnsByRef(home, options);

      const twoRootOptions = { env: { ...options.env, HARK_ROOTS: copiedHome } };
      expect(await readTurnsByRef(home, twoRootOptions)).toEqual(turnsBefore);

      fixture.appendPrompt(home, "A freshly typed prompt");
      const [extendedSession, ...otherSessions] = await listSessions(home, ["freshly", "--strict"], options);
      expect([extendedSession?.id, extendedSession?.hit_count, otherSessions]).toEqual([firstSession.id, 1, []]);
      const appendedTurn = {
        turn: turnsBefore[extendedSession.ref].length + 1,
        role: "user",
        text: "A freshly typed prompt",
      };
      const turnsAfter = { ...turnsBefore, [extendedSession.ref]: [...turnsBefore[extendedSession.ref], appendedTurn] };

      await runHarkJson(home, ["--reindex"], options);
      for (const entry of readdirSync(home)) rmSync(join(home, entry), { recursive: true });
      rmSync(copiedHome, { recursive: true });
      await runHarkJson(home, ["--reindex"], options);
      expect(await readTurnsByRef(home, options)).toEqual(turnsAfter);
      expect((await listAllSessions(home, options)).filter(({ on_disk }) => on_disk)).toEqual([]);
      expect(await countHits(home, ["freshly"], options)).toBe(1);
    });

    if (fixture.calls)
      test("reports the status and edits of its tool calls", async () => {
        const toolTurns = (await collectSessions(name, home)).turns.filter(({ role }) => role === "tool");
        for (const { word, ...expected } of fixture.calls) {
          const matchingTurns = toolTurns.filter(({ label, text }) => `${label} ${text}`.includes(word));
          expect(matchingTurns, word).not.toBeEmpty();
          // A fork or a second copy of a session repeats the turn.
          for (const { status, edits } of matchingTurns) expect({ status, edits }, word).toMatchObject(expected);
        }
      });

    test("declares every environment variable that its discovery reads", async () => {
      const readNames = new Set();
      await collectSessions(name, home, new Proxy({}, { get: (_, variable) => void readNames.add(variable) }));
      // An adapter that shares directories with another also reads that one's variables.
      const allNames = ADAPTERS.flatMap((adapter) => adapter.environmentVariables);
      expect(allNames).toEqual(expect.arrayContaining([...readNames]));
      if (fixture.directoryOverride) expect(environmentVariables).toContain(fixture.directoryOverride.variable);
    });

    test("is read from HARK_ROOTS alone", async () => {
      expect(getSortedIds(await listAllSessions(createTempDirectory(), { env: { HARK_ROOTS: home } }))).toEqual(
        getSortedIds(fixture.sessions),
      );
    });

    const { directoryOverride } = fixture;
    if (directoryOverride)
      test(`reads the directory in ${directoryOverride.variable}`, async () => {
        const [home, movedDirectory] = [writeFixtureHome(), join(createTempDirectory(), "moved")];
        renameSync(join(home, directoryOverride.directory), movedDirectory);
        mkdirSync(home, { recursive: true });
        expect(
          getSortedIds(await listAllSessions(home, { env: { [directoryOverride.variable]: movedDirectory } })),
        ).toEqual(getSortedIds(fixture.sessions));
      });

    for (const variable of sessionVariables)
      test(`excludes the session in ${variable}, with its subagents`, async () => {
        const belongsToCaller = (id?: string) =>
          id !== undefined &&
          (id === firstSession.id || belongsToCaller(fixture.sessions.find((other) => other.id === id)?.parent));
        const options = { env: { [variable]: firstSession.id } };
        expect(getSortedIds(await listAllSessions(home, options))).toEqual(
          getSortedIds(fixture.sessions.filter(({ id }) => !belongsToCaller(id))),
        );
        expect(getSortedIds(await listSessions(home, ["--this-session"], options))).toEqual(
          getSortedIds(fixture.sessions.filter(({ id }) => belongsToCaller(id))),
        );
      });

    if (callerFlagVariable)
      test(`does not treat an old session as the caller under ${callerFlagVariable}`, async () => {
        expect(getSortedIds(await listAllSessions(home, { env: { [callerFlagVariable]: "1" } }))).toEqual(
          getSortedIds(fixture.sessions),
        );
      });
  });
}
