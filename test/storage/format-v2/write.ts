/** Writes hark.tar.gz with dist/hark: `bun test/storage/format-v2/write.ts`. Never run it once format 2 is released. */
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeClaudeSession, writeClaudeSubagent } from "../../support/claude.ts";
import { writeTestFile } from "../../support/fixture.ts";
import { runHarkJson } from "../../support/hark.ts";
import { runMaintenance, writeGeminiSession } from "../../support/storage.ts";

// The path is stored in the sample, so it is fixed.
const home = "/tmp/hark-format-2";
const time = Date.parse("2026-01-05T12:00:00Z");
rmSync(home, { recursive: true, force: true });

const { id, path, append } = writeClaudeSession(home, {
  id: "a11ce001-0000-4000-8000-000000000001",
  time,
  steps: [{ user: "Why is the kiln cold?" }, { thinking: "The flue." }, { cmd: "cat flue.log", output: "damper shut" }],
});
writeClaudeSubagent(home, id, { time, steps: [{ user: "Check the glaze" }, { assistant: "The glaze is crazed." }] });
writeTestFile(dirname(path), `${id}/tool-results/firing.txt`, "cone six");
writeGeminiSession(home, ["Wedge the clay"]);
await runMaintenance(home);

// Adds a second gzip member and a second generation to the archive.
append({ edit: "/work/app/kiln.ts" }, { summary: "The damper was shut." }, { assistant: "Opened it." });
writeGeminiSession(home, ["Trim the foot"]);
await runMaintenance(home);

writeClaudeSession(home, {
  id: "b0b00002-0000-4000-8000-000000000002",
  time,
  steps: [{ user: "Only the index has this" }],
});
writeClaudeSession(home, {
  id: "c0ffee03-0000-4000-8000-000000000003",
  time,
  branch: "cone-ten",
  steps: [
    { user: "Raise the firing temperature" },
    { cmd: "make fire", output: "too cold", isError: true },
    { edit: "/work/app/cones.ts", oldText: "const cone = 6;", newText: "const cone = 10;", output: "updated" },
    { cmd: "make fire", output: "fired" },
  ],
});
await runHarkJson(home, []);

const dataDirectory = join(home, ".hark");
const fileNames = readdirSync(dataDirectory, { recursive: true, encoding: "utf8" }).filter((name) =>
  /^index\.sqlite$|^archive\/.*\.(?:gz|json)$/.test(name),
);
const files = Object.fromEntries(fileNames.map((name) => [name, readFileSync(join(dataDirectory, name))]));
await Bun.write(join(import.meta.dir, "hark.tar.gz"), await new Bun.Archive(files, { compress: "gzip" }).bytes());
rmSync(home, { recursive: true });
