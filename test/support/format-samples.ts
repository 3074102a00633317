/** Unpacks the data directory that a released format's binary wrote. */
import { readFileSync } from "node:fs";
import { join } from "node:path";

export async function unpackFormatSample(home: string, formatVersion: number) {
  const samplePath = join(import.meta.dir, `../storage/format-v${formatVersion}/hark.tar.gz`);
  await new Bun.Archive(readFileSync(samplePath)).extract(join(home, ".hark"));
  return home;
}
