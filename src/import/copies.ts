/** Decompresses another tool's copy of a transcript to a location where an adapter can read it. */
import { createReadStream, createWriteStream, utimesSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { getTempDirectory, preparePathUnderRoot, withTempRoot } from "../archive/replay.ts";
import type { Environment } from "../core/environment.ts";
import type { ExternalSession } from "./external-session.ts";

export function withUnpackedCopy(
  environment: Environment,
  { path, copyPath, modified }: ExternalSession & { copyPath: string },
  callback: (unpackedPath: string, tempRoot: string) => Promise<void>,
): Promise<void> {
  return withTempRoot(getTempDirectory(environment), async (tempRoot) => {
    const unpackedPath = preparePathUnderRoot(tempRoot, path);
    // These copies have no hash, and unlike fflate, zlib checks each member's CRC.
    await pipeline(createReadStream(copyPath), createGunzip(), createWriteStream(unpackedPath, { mode: 0o600 }));
    if (modified) utimesSync(unpackedPath, new Date(), new Date(modified));
    await callback(unpackedPath, tempRoot);
  });
}
