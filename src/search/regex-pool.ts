/** Runs scan requests in child processes, and kills them when the timeout expires. */
import { availableParallelism } from "node:os";
import { getSelfArgv, REGEX_SCANNER_ARGUMENT } from "../core/executable.ts";
import { createNotice, NoticeError } from "../core/notice.ts";
import { UsageError } from "../lib/errors.ts";
import type { ScanRequest, ScanResponse } from "./regex-scanner.ts";

const DEFAULT_TIMEOUT_SECONDS = 5;
const MAX_TIMEOUT_SECONDS = 24 * 3600;
/** The timeout grows with the text already scanned, so that the size of a history alone never exceeds it. */
const BYTES_PER_EXTRA_SECOND = 10_000_000;
const MAX_PROCESSES = 4;

export function parseRegexTimeout(input: string | undefined): number {
  if (!input?.trim()) return DEFAULT_TIMEOUT_SECONDS;
  const seconds = Number(input.trim().replace(/\s*s$/, ""));
  if (seconds > 0) return Math.min(seconds, MAX_TIMEOUT_SECONDS);
  throw new UsageError(`HARK_REGEX_TIMEOUT takes a number of seconds above 0, not "${input}"`);
}

class ScannerProcess implements Disposable {
  private response = Promise.withResolvers<ScanResponse>();
  private readonly child = Bun.spawn([...getSelfArgv(), REGEX_SCANNER_ARGUMENT], {
    stdio: ["ignore", "ignore", "ignore"],
    windowsHide: true,
    ipc: (response: ScanResponse) => this.response.resolve(response),
  });
  private readonly exitResponse = this.child.exited.then(
    (exitCode): ScanResponse => ({
      kind: "error",
      message: `the regex scanner exited with code ${exitCode}`,
      code: "",
    }),
  );

  /** One request at a time. */
  scan(request: ScanRequest): Promise<ScanResponse> {
    this.response = Promise.withResolvers();
    this.child.send(request);
    return Promise.race([this.response.promise, this.exitResponse]);
  }

  [Symbol.dispose](): void {
    this.child.kill("SIGKILL");
  }
}

/** Returns the `matches` of each request, in the order of `requests`. */
export async function runScanRequests(requests: Iterator<ScanRequest>, timeoutSeconds: number): Promise<Uint32Array[]> {
  const results: Uint32Array[] = [];
  let requestCount = 0;
  let deadline = performance.now() + 1000 * timeoutSeconds;
  let isStopped = false;
  using cleanup = new DisposableStack();
  cleanup.defer(() => {
    isStopped = true;
  });

  const timeout = Promise.withResolvers<never>();
  let timer: Timer | undefined;
  const checkDeadline = (): void => {
    const remainingMs = deadline - performance.now();
    if (remainingMs > 0) timer = setTimeout(checkDeadline, remainingMs);
    else timeout.reject(new NoticeError(createNotice("regex.timedOut", { timeoutSeconds }), "failure"));
  };
  checkDeadline();
  cleanup.defer(() => clearTimeout(timer));

  const runScanner = async (): Promise<void> => {
    let scanner: ScannerProcess | undefined;
    while (!isStopped) {
      const { done, value: request } = requests.next();
      if (done) return;
      const requestIndex = requestCount++;
      scanner ??= cleanup.use(new ScannerProcess());
      const response = await scanner.scan(request);
      if (response.kind === "backtrackLimit")
        throw new NoticeError(createNotice("regex.backtrackLimit", {}), "failure");
      // The code lets `withIndex` recognize a corrupt block.
      if (response.kind === "error") throw Object.assign(new Error(response.message), { code: response.code });
      results[requestIndex] = response.matches;
      deadline += (1000 * response.scannedBytes) / BYTES_PER_EXTRA_SECOND;
    }
  };
  const scanners = Array.from({ length: Math.min(MAX_PROCESSES, availableParallelism()) }, runScanner);
  await Promise.race([Promise.all(scanners), timeout.promise]);
  return results;
}
