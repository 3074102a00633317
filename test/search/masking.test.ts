import { describe, expect, test } from "bun:test";
import { writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory, runHark } from "../support/hark.ts";
import { buildCodexItem, writeCodexSession } from "../support/rollouts.ts";
import { buildBody, buildKey, buildPemLine, LETTERS, SECRET_FRAGMENT } from "../support/secrets.ts";

const createTempDirectory = createTempDirectoryFactory();

describe("forms of output", () => {
  const home = createTempDirectory();
  const secret = buildKey("gh", "p_");
  const buildPadding = (length: number) => "pad ".repeat(length / 4);
  // Keys that span each truncation point: titles, snippets, labels, overviews, neighbours and tool output.
  const cutOffsets = [40, 80, 120, 160, 180, 280, 380, 580, 1180, 3052, 49_132];
  const { ref } = writeClaudeSession(home, {
    steps: [
      { user: `${buildPadding(80)}${secret} needle ${secret}` },
      ...cutOffsets.map((length) => ({
        cmd: `needle ${buildPadding(length)}${secret}`,
        output: `${buildPadding(length)}${secret} needle`,
      })),
      {
        cmd: "cat log",
        output: `needle ${buildPadding(49_132)}${secret} ${buildPadding(50_000)}${secret} ${buildPadding(16_360)}needle`,
      },
      {
        cmd: "cat id",
        output: `${buildPadding(49_000)}${buildPemLine("BEGIN")}\n${`${buildBody(64)}\n`.repeat(9)}${buildPadding(50_000)}`,
      },
      { cmd: `echo ${"x".repeat(170)}=${secret}`, output: `${secret} ${buildPadding(1000)}` },
      { cmd: `${buildPadding(176)}password="${LETTERS} ${LETTERS} ${LETTERS}"`, output: "needle" },
    ],
  });
  const search = ["needle", "--everything", "--in", ref, "-n", "100"];

  test("an error does not repeat a secret", async () => {
    const { stdout, stderr, code } = await runHark(home, ["--open", secret]);
    expect(code).toBe(2);
    expect(stdout + stderr).not.toMatch(SECRET_FRAGMENT);
  });

  test("the command that shows more does not repeat a quoted secret", async () => {
    const { stdout } = await runHark(home, ["-n", "1", "needle", `password='${LETTERS}'`]);
    expect(stdout).toContain("the same command with -n");
    expect(stdout).not.toMatch(SECRET_FRAGMENT);
  });

  test.each([
    [[]],
    [search],
    [[...search, "--context"]],
    [["--latest"]],
    [["--open", `${ref}:1-99`]],
    [["--latest", "--full"]],
    [[secret]],
    [[`"${secret} absent"`]],
  ])("form %# is masked, as text and as JSON, unless --reveal", async (args) => {
    expect((await runHark(home, args)).stdout).not.toMatch(SECRET_FRAGMENT);
    expect((await runHark(home, [...args, "--json"])).stdout).not.toMatch(SECRET_FRAGMENT);
    expect((await runHark(home, [...args, "--reveal"])).stdout).toMatch(SECRET_FRAGMENT);
  });
});

test("a tool argument that only its name marks as a secret is masked", async () => {
  const home = createTempDirectory();
  const args = {
    user: "admin",
    password: `${LETTERS} ${LETTERS}`,
    headers: { "X-Api-Key": buildBody(24) },
    key: "Enter",
  };
  const call = { type: "function_call", call_id: "call_1", name: "log_in", arguments: JSON.stringify(args) };
  writeCodexSession(home, buildCodexItem(call));
  const { stdout } = await runHark(home, ["--latest", "--full"]);
  expect(stdout).toContain('admin\n  password: "[masked]"\n  X-Api-Key: "[masked]"\n  Enter\n');
  expect((await runHark(home, ["--latest", "--full", "--reveal"])).stdout).toContain(args.password);
});
