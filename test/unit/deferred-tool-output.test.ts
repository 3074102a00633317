/** The background process indexes tool output only after it has read every source. */
import { expect, test } from "bun:test";
import { resolveEnvironment } from "../../src/core/environment.ts";
import { discoverSources } from "../../src/ingest/discover.ts";
import { ingestSources } from "../../src/ingest/ingest-sources.ts";
import { FULL_REFRESH, refreshIndex } from "../../src/ingest/refresh.ts";
import { openInMemoryStore } from "../../src/store/database.ts";
import { findMatchingDocs } from "../../src/store/fulltext/fts.ts";
import { CONVERSATION, PARTITIONS, TOOL_OUTPUT } from "../../src/store/schema.ts";
import { writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
// More sources than one read task holds, and more outputs than a stopped run indexes inline.
const SESSION_COUNT = 80;
const OUTPUTS_PER_SESSION = 5;

test("deferring tool output completes the conversation first, and yields the same index", async () => {
  const home = createHome();
  const commands = Array.from({ length: OUTPUTS_PER_SESSION }, () => ({ cmd: "make", output: "needle" }));
  for (let index = 0; index < SESSION_COUNT; index++) {
    writeClaudeSession(home, { steps: [{ user: `needle ${index}` }, ...commands] });
  }
  const environment = resolveEnvironment({ HOME: home });
  const findNeedles = (store, partition) => findMatchingDocs(store, partition, "needle");
  const ingestUntilAllRead = async (store, defersToolOutput) => {
    const { sourceFiles } = discoverSources(store, environment, false);
    const shouldStop = (areAllSourcesRead) => areAllSourcesRead;
    await ingestSources({ store, environment }, sourceFiles, { partitions: PARTITIONS, defersToolOutput, shouldStop });
  };

  using interleavedStore = openInMemoryStore();
  await ingestUntilAllRead(interleavedStore, false);
  expect(findNeedles(interleavedStore, TOOL_OUTPUT).length).toBeGreaterThan(0);

  using deferredStore = openInMemoryStore();
  await ingestUntilAllRead(deferredStore, true);
  expect(findNeedles(deferredStore, CONVERSATION)).toHaveLength(SESSION_COUNT);
  expect(findNeedles(deferredStore, TOOL_OUTPUT)).toHaveLength(0);

  using singlePassStore = openInMemoryStore();
  await refreshIndex(singlePassStore, environment, { ...FULL_REFRESH, defersToolOutput: true });
  expect(findNeedles(singlePassStore, TOOL_OUTPUT)).toHaveLength(SESSION_COUNT * OUTPUTS_PER_SESSION);
  for (const store of [interleavedStore, deferredStore]) {
    expect((await refreshIndex(store, environment, FULL_REFRESH)).complete).toBe(true);
    for (const partition of PARTITIONS) {
      expect(findNeedles(store, partition)).toEqual(findNeedles(singlePassStore, partition));
    }
    const sql = "SELECT * FROM turn_tables";
    expect(store.queryTuples(sql)).toEqual(singlePassStore.queryTuples(sql));
  }
}, 60_000);
