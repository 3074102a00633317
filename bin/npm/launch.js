#!/usr/bin/env node
// @ts-check
/** The `hark` command of an npm install: runs the source on the pinned Bun. */
import { fileURLToPath } from "node:url";
import { IGNORE_LOCAL_CONFIG_FLAGS, runBun } from "./pinned-bun.js";

const entry = fileURLToPath(new URL("../hark.ts", import.meta.url));

// Bun drops a `--` that directly follows the script, so it gets one that is not the user's.
runBun([...IGNORE_LOCAL_CONFIG_FLAGS, "--no-install", entry, "--", ...process.argv.slice(2)]);
