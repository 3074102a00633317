/** Answers, corrections and plans, for each fixture that lists them. */
import { expect, test } from "bun:test";
import { ADAPTERS } from "../../src/adapters/registry.ts";
import { collectSessions } from "../support/collecting-sink.ts";
import { loadFixture } from "../support/fixture.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";

const ROLE_BY_LABEL = { answer: "user", correction: "user", plan: "assistant" };
const createTempDirectory = createTempDirectoryFactory();

for (const { name } of ADAPTERS) {
  const { write, labeledTurns } = await loadFixture(name);
  if (!labeledTurns) continue;

  test(`${name} labels its answers, corrections and plans`, async () => {
    const home = createTempDirectory();
    write(home);
    const { turns } = await collectSessions(name, home);
    const actualTurns = turns.filter(({ role, label }) => label && (role === "user" || role === "assistant"));
    expect(actualTurns.map(({ label, text }) => `${label}: ${text}`).sort()).toEqual(labeledTurns.toSorted());
    for (const { role, label } of actualTurns) expect(role).toBe(ROLE_BY_LABEL[label]);
  });
}
