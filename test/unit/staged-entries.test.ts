/** Tests the batched publication of new archive entries. */
import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GenerationWriter } from "../../src/archive/generation-writer.ts";
import { Archive } from "../../src/archive/manifest.ts";
import { createTextContent } from "../../src/archive/members.ts";
import { verifyArchive } from "../../src/archive/verify.ts";
import { resolveEnvironment } from "../../src/core/environment.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();

function createArchive() {
  const environment = resolveEnvironment({ HOME: createHome() });
  const archive = new Archive(environment);
  const writer = new GenerationWriter(archive, false);
  const copyContent = async (path: string, content) => {
    const manifest = archive.findManifest({ harness: "claude", path }) ?? { harness: "claude", path, generations: [] };
    await writer.writeContent(manifest, typeof content === "string" ? createTextContent(content, 0) : content);
    archive.saveManifest(manifest);
  };
  // Another instance sees what another process would.
  const reader = new Archive(environment);
  const readPublished = (path: string) => {
    const key = { harness: "claude", path };
    const decompress = (generation) =>
      Buffer.from(Bun.gunzipSync(readFileSync(reader.getGenerationPath(key, generation))));
    return reader.findManifest(key)?.generations.map((generation) => decompress(generation).toString());
  };
  return { archive, reader, copyContent, readPublished };
}

test("entries are published in batches, and all of them when the pass ends", async () => {
  const { archive, reader, copyContent, readPublished } = createArchive();
  await archive.withStaging(async () => {
    for (let index = 0; index < 100; index++) await copyContent(`/${index}`, `text ${index}`);
    expect([readPublished("/0"), readPublished("/99")]).toEqual([["text 0"], undefined]);
  });
  for (let index = 0; index < 100; index++) expect(readPublished(`/${index}`)).toEqual([`text ${index}`]);
  expect(verifyArchive(reader)).toEqual({ files: 100, faults: [] });
  expect(readdirSync(archive.directory).sort()).toEqual(["claude", "format.json"]);
});

test("a staged entry that is rewritten in the same pass keeps both generations", async () => {
  const { archive, copyContent, readPublished } = createArchive();
  await archive.withStaging(async () => {
    await copyContent("/shared", "first");
    await copyContent("/shared", "second");
  });
  expect(readPublished("/shared")).toEqual(["first", "second"]);
});

test("when a copy fails, the earlier entries are published and the failed one leaves no file", async () => {
  const { archive, reader, copyContent, readPublished } = createArchive();
  const readChunks = () => {
    throw new Error("read failed");
  };
  const pass = archive.withStaging(async () => {
    await copyContent("/good", "text");
    await copyContent("/bad", { byteLength: 1, modifiedMs: 0, readChunks });
  });
  await expect(pass).rejects.toThrow("read failed");
  expect(readPublished("/good")).toEqual(["text"]);
  expect(verifyArchive(reader)).toEqual({ files: 1, faults: [] });
});

test("a failed publication fails the pass even if its error was caught", async () => {
  const { archive, reader, copyContent } = createArchive();
  const pass = archive.withStaging(async () => {
    await copyContent("/blocked", "text");
    mkdirSync(reader.getManifestPath({ harness: "claude", path: "/blocked" }));
    await archive.publishStagedEntries().catch(() => {});
  });
  await expect(pass).rejects.toThrow("rename");
});

test("a gzip file without a manifest is not overwritten, and a crash's staged file is removed", async () => {
  const { archive, copyContent, readPublished } = createArchive();
  const orphanPath = archive.getGenerationPath({ harness: "claude", path: "/lost" }, { number: 1 });
  const leftoverPath = join(archive.directory, "staged-9.tmp");
  mkdirSync(join(archive.directory, "claude"), { recursive: true });
  for (const path of [orphanPath, leftoverPath]) writeFileSync(path, "earlier");
  await archive.withStaging(() => copyContent("/lost", "text"));
  expect([readFileSync(orphanPath, "utf8"), readPublished("/lost")]).toEqual(["earlier", ["text"]]);
  expect(existsSync(leftoverPath)).toBe(false);
});
