/** Runs the compiled binary as users do, isolated from this machine's HOME and environment. */
import { afterAll } from "bun:test";
import {
  chmodSync,
  copyFileSync,
  lchownSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  rmSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const BINARY = process.env.HARK_BINARY ?? join(import.meta.dir, "..", "..", "dist", "hark");

/** Nothing outside hark's directory is touched, and no archiver outlives a test, unless the test unsets these. */
const NO_SIDE_EFFECTS_ENV = {
  HARK_NO_SKILLS: "1",
  HARK_NO_RETENTION_FIX: "1",
  HARK_NO_DAILY: "1",
  HARK_ARCHIVE: "off",
};

export interface RunOptions {
  /** `undefined` unsets a variable. */
  env?: Record<string, string | undefined>;
  stdin?: string | Uint8Array;
  cwd?: string;
  /** Another user to run as, and a copy of the binary that this user can execute. */
  uid?: number;
  binary?: string;
}

/** Call at the top of a test file. Each call of the result creates an empty directory, removed after the file's tests. */
export function createTempDirectoryFactory() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "hark-test-")));
  afterAll(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  return () => mkdtempSync(join(root, "home-"));
}

export function buildTestEnv(home: string, env: RunOptions["env"] = {}) {
  const variables = { HOME: home, USERPROFILE: home, PATH: "", TZ: "UTC", ...NO_SIDE_EFFECTS_ENV, ...env };
  return Object.fromEntries(Object.entries(variables).filter(([, value]) => value !== undefined));
}

export function spawnHark(
  home: string,
  args: string[],
  { env, stdin, cwd = home, uid, binary = BINARY }: RunOptions = {},
) {
  const input = stdin === undefined ? "ignore" : Buffer.from(stdin);
  return Bun.spawn([binary, ...args], {
    env: buildTestEnv(home, env),
    cwd,
    uid,
    stdin: input,
    stdout: "pipe",
    stderr: "pipe",
  });
}

export async function runHark(home: string, args: string[], options?: RunOptions) {
  const child = spawnHark(home, args, options);
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  return { stdout, stderr, code };
}

/** Returns the `--json --wait` result of a command that must succeed. */
export async function runHarkJson(home: string, args: string[], options?: RunOptions) {
  const { stdout, stderr, code } = await runHark(home, ["--json", "--wait", ...args], options);
  if (code !== 0) throw new Error(`hark ${args.join(" ").slice(0, 200)} exited ${code}: ${stderr}`);
  return JSON.parse(stdout);
}

export async function listSessions(home: string, args: string[], options?: RunOptions) {
  return (await runHarkJson(home, args, options)).sessions;
}

/** Counts the turns that match with no fallback. */
export async function countHits(home: string, args: string[], options?: RunOptions) {
  return (await runHarkJson(home, ["--strict", ...args], options)).total.hits;
}

/** Returns a session's turns, untruncated and without their times. */
export async function readTurns(home: string, ref: string, options?: RunOptions) {
  const [{ turns }] = await listSessions(home, ["--open", ref, "--full"], options);
  return turns.map(({ turn, role, text }: { turn: number; role: string; text: string }) => ({ turn, role, text }));
}

/** Runs a shell line in which `hark` is the binary. */
export async function runShell(home: string, line: string, { env, cwd = home }: RunOptions = {}) {
  const script = `hark() { "$HARK_BINARY" "$@"; }\n${line}`;
  const child = Bun.spawn([Bun.which("bash") ?? "bash", "-o", "pipefail", "-c", script], {
    env: buildTestEnv(home, { ...env, HARK_BINARY: BINARY }),
    cwd,
    stdin: "ignore",
    stderr: "pipe",
  });
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  return { stdout, stderr, code };
}

/** Returns what a pseudo-terminal receives from both streams. */
export async function runInPty(home: string, args: string[], { env, cwd = home }: RunOptions = {}) {
  const chunks: Buffer[] = [];
  const { promise: drained, resolve: exit } = Promise.withResolvers();
  const data = (_: unknown, chunk: Uint8Array) => void chunks.push(Buffer.from(chunk));
  const child = Bun.spawn([BINARY, ...args], { env: buildTestEnv(home, env), cwd, terminal: { data, exit } });
  const [code] = await Promise.all([child.exited, drained]);
  child.terminal?.close();
  return { output: Buffer.concat(chunks).toString(), code };
}

const NOBODY = 65534;

/** Returns options under which file permissions apply. Root bypasses them, so `home` is chowned to another user. */
export function getNonRootOptions(home: string): RunOptions {
  if (process.getuid?.() !== 0) return {};
  const binary = join(home, "hark");
  copyFileSync(BINARY, binary);
  chmodSync(dirname(home), 0o711);
  for (const name of ["", ...readdirSync(home, { recursive: true, encoding: "utf8" })])
    lchownSync(join(home, name), NOBODY, NOBODY);
  return { uid: NOBODY, binary };
}

/** Lists the processes whose working directory is `home`, as that of a detached hark is. */
export function listProcessIds(home: string) {
  if (process.platform === "darwin") {
    const { stdout } = Bun.spawnSync(["/usr/sbin/lsof", "-t", "-a", "-d", "cwd", home]);
    return stdout.toString().split("\n").filter(Boolean);
  }
  const isInHome = (pid: string) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`) === home;
    } catch {
      // The process exited, or belongs to another user.
      return false;
    }
  };
  return readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && isInHome(pid));
}

const POLL_INTERVAL_MS = 10;

/** Polls `condition` until it holds. Throws, naming `description`, after `timeoutMs`. */
export async function waitUntil(condition: () => unknown, description: string, timeoutMs = 100_000) {
  const deadline = performance.now() + timeoutMs;
  while (!(await condition())) {
    if (performance.now() > deadline) throw new Error(`timed out after ${timeoutMs} ms waiting until ${description}`);
    await Bun.sleep(POLL_INTERVAL_MS);
  }
}

/** Returns once the detached process, if there is one, has exited. */
export async function waitForBackgroundExit(home: string) {
  await waitUntil(() => listProcessIds(home).length === 0, `no process runs in ${home}`);
}
