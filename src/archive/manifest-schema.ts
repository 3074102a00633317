/** Validates a manifest that another machine wrote. Its harness and its generation numbers become file names. */
import { z } from "zod";
import type { Manifest } from "./manifest.ts";

const optionalText = z.string().optional();
const byteCount = z.int().nonnegative();
/** An absolute path, or the URL of an imported chat. */
const originalPath = z.string().regex(/^(?:https:)?\/[^\0]*$/);

const GENERATION_SCHEMA = z.object({
  number: z.int().positive(),
  contentBytes: byteCount,
  compressedBytes: byteCount,
  sha256: z.string(),
  modifiedMs: z.number(),
});

const SESSION_SCHEMA = z.object({
  id: z.string(),
  identity: optionalText,
  parent: optionalText,
  project: optionalText,
  hasTurns: z.boolean(),
});

const MANIFEST_SCHEMA = z.object({
  harness: z.string().regex(/^\w[\w-]*$/),
  path: originalPath,
  homeDirectory: optionalText,
  rowKey: optionalText,
  generations: z.array(GENERATION_SCHEMA),
  transcript: z
    .object({ sourceMetadata: optionalText, sidecarPaths: z.array(z.string()), sessions: z.array(SESSION_SCHEMA) })
    .optional(),
});

export function isValidManifest(manifest: Manifest): boolean {
  return MANIFEST_SCHEMA.safeParse(manifest).success;
}
