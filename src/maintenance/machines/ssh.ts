/** Reaches another machine with the user's own `ssh` and `rsync`. No shell here sees the host name. */
import type { Home } from "../../core/environment.ts";
import { asObject, asText, tryParseJson } from "../../lib/json.ts";
import { findProgram } from "../../lib/programs.ts";
import { collapseWhitespace } from "../../lib/sanitize.ts";
import { EXCLUSION_FILE_NAMES, type TransferDirectories, type Transport } from "./transport.ts";

/** The last three override settings that are meant for login sessions, and can make a transfer fail. */
const SSH_OPTIONS = [
  "ConnectTimeout=10",
  "ServerAliveInterval=15",
  "RequestTTY=no",
  "RemoteCommand=none",
  "ClearAllForwardings=yes",
];
/** Without a terminal, nobody can interrupt a command that hangs. */
const BATCH_TIMEOUT_MS = 60 * 60 * 1000;
const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;
const MAX_ERROR_CHARS = 300;
const EXIT_COMMAND_NOT_FOUND = 127;

/** Read by `sh` from standard input, so the login shell may be any. A command over ssh gets a minimal PATH. */
const MAINTAIN_SCRIPT = `PATH="$PATH:$HOME/.local/bin:$HOME/.bun/bin:/usr/local/bin:/opt/homebrew/bin"
exec hark --maintain --json </dev/null
`;
/** Starts rsync in the data directory, so that no remote path has to be quoted. */
const REMOTE_RSYNC = `sh -c 'cd "\${HARK_HOME:-$HOME/.hark}" && exec rsync "$@"' sh`;
const MANIFEST_PATTERNS = ["archive/", "archive/format.json", "archive/*/", "archive/*/*.json"];

interface CommandResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

function createCommandError(program: string, { exitCode, stderr }: CommandResult): Error {
  const output = collapseWhitespace(stderr).slice(0, MAX_ERROR_CHARS);
  return new Error(`${program} failed with exit code ${exitCode}${output && `: ${output}`}`);
}

export class SshTransport implements Transport {
  private readonly sshOptions: string[];

  /** `host` has passed `findMachineNameError`. With `canPrompt`, ssh may ask for a password or confirm a host key. */
  constructor(
    private readonly home: Home,
    private readonly host: string,
    private readonly canPrompt: boolean,
  ) {
    const options = [...SSH_OPTIONS, ...(canPrompt ? [] : ["BatchMode=yes"])];
    this.sshOptions = options.flatMap((option) => ["-o", option]);
  }

  /** Runs `hark --maintain` on the host. Returns its notes if it could not index or archive everything. */
  async runRemoteMaintenance(): Promise<string | undefined> {
    const result = await this.runProgram("ssh", [...this.sshOptions, "--", this.host, "sh"], MAINTAIN_SCRIPT);
    if (result.exitCode === 0) return undefined;
    if (result.exitCode === EXIT_COMMAND_NOT_FOUND) {
      throw new Error("hark is not installed there, or is neither in ~/.local/bin nor on the PATH of ssh commands");
    }
    const { error, complete, notes } = asObject(tryParseJson(result.stdout));
    if (complete === false) return collapseWhitespace([notes].flat().join("; ")).slice(0, MAX_ERROR_CHARS);
    // An invalid config.toml there may hide an exclude rule, so nothing is pulled.
    const reason = asText(error);
    throw reason
      ? createCommandError("its hark --maintain", { ...result, stderr: reason })
      : createCommandError("ssh", result);
  }

  fetchManifests({ stagingDirectory, mirrorDirectory }: TransferDirectories): Promise<void> {
    const includes = [...EXCLUSION_FILE_NAMES, ...MANIFEST_PATTERNS].map((pattern) => `--include=/${pattern}`);
    // A manifest can change within one second and keep its size, so its content is compared.
    const options = ["--recursive", "--checksum", `--compare-dest=${mirrorDirectory}`, ...includes, "--exclude=*"];
    return this.runRsync(options, stagingDirectory);
  }

  /** The mirror's files are the basis of the delta transfer, so only appended bytes cross the network. */
  fetchFiles({ stagingDirectory, mirrorDirectory }: TransferDirectories, relativePaths: string[]): Promise<void> {
    const options = ["--files-from=-", `--copy-dest=${mirrorDirectory}`];
    return this.runRsync(options, stagingDirectory, `${relativePaths.join("\n")}\n`);
  }

  /** Without `--links` and `--devices`, rsync creates only directories and regular files. */
  private async runRsync(options: string[], targetDirectory: string, input = ""): Promise<void> {
    const connectionOptions = ["-e", ["ssh", ...this.sshOptions].join(" "), `--rsync-path=${REMOTE_RSYNC}`];
    const args = ["--quiet", ...connectionOptions, ...options, "--", `${this.host}:./`, `${targetDirectory}/`];
    const result = await this.runProgram("rsync", args, input);
    if (result.exitCode !== 0) throw createCommandError("rsync", result);
  }

  private async runProgram(name: string, args: string[], input: string): Promise<CommandResult> {
    const { home, canPrompt } = this;
    const programPath = findProgram(home, name);
    if (!programPath) throw new Error(`${name} is not on this machine's PATH`);
    const child = Bun.spawn([programPath, ...args], {
      // The ssh of a ProxyJump does not inherit BatchMode.
      env: canPrompt ? home.env : { ...home.env, SSH_ASKPASS_REQUIRE: "never" },
      stdin: Buffer.from(input),
      stdout: "pipe",
      stderr: "pipe",
      maxBuffer: MAX_OUTPUT_BYTES,
      timeout: canPrompt ? undefined : BATCH_TIMEOUT_MS,
      windowsHide: true,
    });
    const [stdout, stderr, exitCode] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    return { exitCode, stdout, stderr };
  }
}
