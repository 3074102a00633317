import { expect, test } from "bun:test";
import { isWithinDirectory } from "../../src/sessions/paths.ts";

test.each([
  ["/repo", "/repo", true],
  ["/repo/", "/repo/src", true],
  ["/repo", "/repo-old", false],
  ["/mnt/c/users/dev/app", "C:\\Users\\Dev\\app\\src", true],
  ["C:\\app", "/mnt/c/app", true],
  ["C:\\app", "/mnt/d/app", false],
  ["/home/dev", "\\\\wsl.localhost\\Ubuntu\\home\\dev\\app", true],
  ["/home/dev", "/home/Dev", false],
  ["/", "/repo", true],
  ["C:\\", "c:/repo", true],
  ["\\\\server\\share\\repo", "\\\\server\\share\\repo\\src", true],
  ["\\\\wsl$\\Ubuntu\\repo", "\\\\wsl$\\Ubuntu\\repo\\src", true],
  ["\\\\server\\share\\repo", "/server/share/repo", false],
])("isWithinDirectory(%s, %s) is %p", (directory, path, expected) => {
  expect(isWithinDirectory(directory, path)).toBe(expected);
});
