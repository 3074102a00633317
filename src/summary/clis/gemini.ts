import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { SUMMARIZER_DIRECTORY } from "../../adapters/readers/directories.ts";
import { findAdapter } from "../../adapters/registry.ts";
import type { Home } from "../../core/environment.ts";
import { writeFileAtomic } from "../../lib/fs.ts";
import type { CliInvoker } from "../backend.ts";

const DENY_ALL_TOOLS_POLICY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n';
const ISOLATION_ARGS = ["--skip-trust", "-e", "none", "--allowed-mcp-server-names", "none"];

/** No flag disables the transcript, and --delete-session would start the CLI again, which takes several seconds. */
function deleteTranscript(home: Home, sessionId: string): void {
  const glob = new Bun.Glob(`${SUMMARIZER_DIRECTORY}*/chats/session-*-${sessionId.slice(0, 8)}.jsonl`);
  const directories = findAdapter("gemini")?.transcripts.getTranscriptDirectories(home) ?? [];
  for (const directory of directories.filter((path) => existsSync(path))) {
    for (const path of glob.scanSync({ cwd: directory, absolute: true })) rmSync(path, { force: true });
  }
}

export const invokeGemini: CliInvoker = async ({ runCli, home, workingDirectory }, instruction, input) => {
  const sessionId = crypto.randomUUID();
  const policyPath = join(workingDirectory, "deny-tools.toml");
  // A concurrent invocation must never read an empty policy.
  writeFileAtomic(policyPath, DENY_ALL_TOOLS_POLICY, `${policyPath}.${sessionId}`);
  try {
    return await runCli(
      [...ISOLATION_ARGS, "--policy", policyPath, "--session-id", sessionId, "-p", instruction],
      input,
    );
  } finally {
    deleteTranscript(home, sessionId);
  }
};
