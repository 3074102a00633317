import { expect, test } from "bun:test";
import { join } from "node:path";
import { withLock } from "../../src/lib/lock.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();

test("a second caller times out while the lock is held, and acquires it after release", async () => {
  const lockPath = join(createTempDirectory(), "nested", "test.lock");
  const tryLock = (timeoutMs: number) => withLock(lockPath, { timeoutMs }, () => "acquired");
  expect(await withLock(lockPath, {}, () => Promise.all([tryLock(0), tryLock(20)]))).toEqual([undefined, undefined]);
  expect(await tryLock(0)).toBe("acquired");
});

test("the lock is released when the callback throws", async () => {
  const lockPath = join(createTempDirectory(), "test.lock");
  await expect(withLock(lockPath, {}, () => Promise.reject(new Error("callback failed")))).rejects.toThrow("callback");
  expect(await withLock(lockPath, { timeoutMs: 0 }, () => "acquired")).toBe("acquired");
});

test("callers without a timeout run one at a time", async () => {
  const lockPath = join(createTempDirectory(), "test.lock");
  const events: string[] = [];
  const runCriticalSection = async () => {
    events.push("enter");
    await Bun.sleep(10);
    events.push("exit");
  };
  await Promise.all([withLock(lockPath, {}, runCriticalSection), withLock(lockPath, {}, runCriticalSection)]);
  expect(events).toEqual(["enter", "exit", "enter", "exit"]);
});
