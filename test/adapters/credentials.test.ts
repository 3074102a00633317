/** Credentials that a harness stores beside its sessions never reach hark's directory. */
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { loadFixture } from "../support/fixture.ts";
import { countHits, createTempDirectoryFactory } from "../support/hark.ts";
import { listFiles, runMaintenance } from "../support/storage.ts";

const CREDENTIAL = "credentialnoise";
const createTempDirectory = createTempDirectoryFactory();

function readAllFiles(directory: string) {
  const decodeFile = (path: string) => (path.endsWith(".gz") ? gunzipSync(readFileSync(path)) : readFileSync(path));
  return listFiles(directory).map(decodeFile).join("\n");
}

test.each(["openclaw", "openhands"])("%s's credentials are in neither the index nor the archive", async (harness) => {
  const home = createTempDirectory();
  const fixture = await loadFixture(harness);
  fixture.write(home);
  expect(readAllFiles(home)).toContain(CREDENTIAL);

  await runMaintenance(home);
  expect(readAllFiles(join(home, ".hark/archive"))).toContain(fixture.words[0].word);
  expect(readAllFiles(join(home, ".hark"))).not.toContain(CREDENTIAL);
  // The index stores text compressed, so only a search can show that it is absent there.
  expect(await countHits(home, [CREDENTIAL, "--everything", "--strict"])).toBe(0);
});
