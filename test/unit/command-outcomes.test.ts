import { expect, test } from "bun:test";
import type { CallStatus } from "../../src/core/turn.ts";
import { extractCommits, extractPullRequests, extractTestResult } from "../../src/sessions/command-outcomes.ts";

const createRun = (text: string, output = "", status: CallStatus | null = "ok") => ({
  text,
  status,
  readOutput: () => output,
});
const listCommits = (...args: Parameters<typeof createRun>) =>
  extractCommits(createRun(...args)).map(({ sha, subject }) => `${sha} ${subject}`);

test.each([
  ["git commit -m x", "[main 1a2b3c4] Round in cents\n 1 file changed", ["1a2b3c4 Round in cents"]],
  ["git -C app -c user.name=a commit -F m", "[a/b (root-commit) 1a2b3c4d] Start", ["1a2b3c4d Start"]],
  ["git commit --no-edit", "[detached HEAD 1a2b3c4] Merge", ["1a2b3c4 Merge"]],
  ['git add . && git commit -qam "Say \\"hi\\"; twice"', "", ['null Say "hi"; twice']],
  ["git commit -q -m \"$(cat <<'EOF'\nDon't \"round\n\nBody\nEOF\n)\"", "", ["null Don't \"round"]],
  [
    "# don't push\ngit commit -q -F - <<EOF\nUse cents\nEOF\ngit log --oneline",
    "1a2b3c4 Use cents",
    ["1a2b3c4 Use cents"],
  ],
  ["HUSKY=0 git commit -q \\\n  --message=Fix", "", ["null Fix"]],
  ["git commit -m x | tail", "nothing to commit, working tree clean", []],
  ["cd $(mktemp -d) && git init && git commit -qm init", "", []],
  ["git commit --dry-run -m x", "", []],
  ["grep 'git commit' notes", "[main 1a2b3c4] Quoted", []],
  ["cat > release.sh <<EOF\ngit commit -m x\nEOF", "", []],
])("extracts the commits of %j", (command, output, expectedCommits) => {
  expect(listCommits(command, output)).toEqual(expectedCommits);
});

test("a command that did not succeed has a commit only if git printed one", () => {
  expect(listCommits("git commit -m x && git push", "[main 1a2b3c4] x\nrejected", "failed")).toEqual(["1a2b3c4 x"]);
  expect(listCommits("git commit -m x", "lint failed", "failed")).toEqual([]);
  expect(listCommits("git commit -m x", "", null)).toEqual([]);
});

test.each([
  ["git push && gh pr create --title 'Use cents' -b x", "pushed\nhttps://h.example/a/b/pull/7", ["opened 7 Use cents"]],
  ["glab mr create --fill", "!3 Fix\n https://h.example/a/b/-/merge_requests/3", ["opened 3 null"]],
  ["gh pr create --fill | cat", "a pull request already exists:\nhttps://h.example/a/b/pull/7", []],
  ["gh pr view 7", "https://h.example/a/b/pull/7", []],
  ["gh pr merge --squash 12", "", ["merged 12 null"]],
  ["gh pr merge 12 --auto", "", []],
  ["gh pr merge 12 2>&1 | tail", "X Pull request #12 is not mergeable", []],
])("extracts the pull requests of %j", (command, output, expectedLines) => {
  const pullRequests = extractPullRequests(createRun(command, output));
  expect(pullRequests.map(({ action, number, title }) => `${action} ${number} ${title}`)).toEqual(expectedLines);
});

test.each<[string, string, CallStatus | null, CallStatus | null | undefined]>([
  ["cd app && npm test", "", "ok", "ok"],
  ["env CI=1 timeout 60 go test ./...", "", "failed", "failed"],
  ["uv run python -m pytest -x 2>&1 | tail", "1 failed, 3 passed", "ok", "failed"],
  ["bun --filter web test | tail", " 9 pass\n 0 fail", "ok", "ok"],
  ["cargo test && cargo clippy", "test result: ok. 4 passed; 0 failed", "failed", "ok"],
  ["./gradlew test | head -1", "Starting", "ok", null],
  ["node_modules/.bin/vitest run", "Tests 2 passed", null, "ok"],
  ["test -f a && rg pytest tests", "", "ok", undefined],
  ["git commit -m 'npm test'", "", "ok", undefined],
  ["npm install vitest", "", "ok", undefined],
])("extracts the test result of %j", (command, output, status, expectedStatus) => {
  expect(extractTestResult(createRun(command, output, status))?.status).toBe(expectedStatus as CallStatus);
});

test("without needsSha, the output is read only if the exit status does not prove the commit", () => {
  const extractWithoutSha = (command: string, output: string) => extractCommits(createRun(command, output), false);
  expect(extractWithoutSha("git add . && git commit -m x", "[main 1a2b3c4] x")).toMatchObject([
    { sha: null, subject: "x" },
  ]);
  expect(extractWithoutSha("git commit --no-edit", "[main 1a2b3c4] x")).toMatchObject([{ sha: "1a2b3c4" }]);
  expect(extractWithoutSha("git commit -m x | tail", "nothing to commit")).toEqual([]);
});
