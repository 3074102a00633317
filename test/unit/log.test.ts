import { expect, test } from "bun:test";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { formatErrorForLog, logMessage, MAX_LOG_FILE_BYTES, redirectLogToFile } from "../../src/lib/log.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();

function captureError(callback: () => unknown) {
  try {
    callback();
  } catch (error) {
    return error;
  }
  throw new Error("the callback did not throw");
}

test.each([
  ["JSON", captureError(() => JSON.parse('{"text": walrus}'))],
  ["YAML", captureError(() => Bun.YAML.parse("a: [*walrus"))],
  ["quoted value", new Error('no such column: "a "walrus" b"')],
  ["quote past the length limit", new Error(`near "walrus ${"x".repeat(1000)}"`)],
  ["HTTP", Object.assign(new Error("cannot embed walrus"), { status: 500 })],
  ["thrown string", "walrus"],
])("a logged error omits its input: %s", (_, error) => {
  expect(formatErrorForLog(error)).toMatch(/Error/);
  expect(formatErrorForLog(error)).not.toContain("walrus");
});

test("a logged system error names its code and path", () => {
  const path = join(createTempDirectory(), "missing");
  expect(formatErrorForLog(captureError(() => readFileSync(path)))).toMatch(/^ENOENT.*missing/);
});

test("the log file is rotated at its size limit, and keeps the newest line", () => {
  const directory = createTempDirectory();
  const logPath = join(directory, "test.log");
  redirectLogToFile(logPath);
  for (let index = 0; index < 1000; index++) logMessage("info", `${"x".repeat(1000)} line ${index}`);
  expect(readdirSync(directory).sort()).toEqual(["test.log", "test.log.1"]);
  for (const path of [logPath, `${logPath}.1`]) expect(statSync(path).size).toBeLessThanOrEqual(MAX_LOG_FILE_BYTES);
  expect(readFileSync(logPath, "utf8")).toEndWith("line 999\n");
});
