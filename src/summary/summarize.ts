/** Summarizes a search's hits with the first backend that succeeds, under one overall timeout. */
import type { Environment } from "../core/environment.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import { maskSecrets } from "../core/secrets.ts";
import { getErrorMessage, UsageError } from "../lib/errors.ts";
import { stripControlCharacters } from "../lib/sanitize.ts";
import { truncateText } from "../lib/text.ts";
import type { SearchResult, SessionView } from "../sessions/result.ts";
import type { SummaryBackend } from "./backend.ts";
import { CLI_NAMES, createCliBackend } from "./cli-backend.ts";
import { createOllamaBackend } from "./ollama-backend.ts";
import { buildPromptInput, INSTRUCTIONS } from "./prompt.ts";

export interface SummaryOptions {
  perSession: boolean;
  /** Disables the fallback to other backends. */
  requiredBackend?: "gemini" | "ollama";
  timeoutSeconds: number;
}

/** Either one summary of all hits, or one for each session. */
export interface Summaries {
  /** The backend's name. */
  engine: string;
  overall?: string;
  byRef?: Map<string, string>;
}

const DEFAULT_TIMEOUT_SECONDS = 150;
const MAX_TIMEOUT_SECONDS = 24 * 3600;
/** A CLI that hangs may use only this fraction of the remaining time if another CLI is still to be tried. */
const FIRST_ATTEMPT_TIME_FRACTION = 2 / 3;
const MAX_CONCURRENT_REQUESTS = 3;
const MAX_SUMMARY_CHARS = { overall: 6000, session: 2000 };
const MAX_REASON_CHARS = 300;

export function getSummaryTimeoutSeconds({ home }: Environment): number {
  const input = home.env.HARK_SUMMARY_TIMEOUT?.trim() || `${DEFAULT_TIMEOUT_SECONDS}`;
  const seconds = Number(input.replace(/\s*s$/, ""));
  if (seconds > 0) return Math.min(seconds, MAX_TIMEOUT_SECONDS);
  throw new UsageError(`HARK_SUMMARY_TIMEOUT takes a number of seconds above 0, not "${input}"`);
}

class Summarizer {
  readonly notices: Notice[] = [];
  private readonly deadline: number;
  private readonly timeoutMessage: string;

  constructor(
    private readonly searchResult: SearchResult,
    private readonly options: SummaryOptions,
  ) {
    this.deadline = performance.now() + 1000 * options.timeoutSeconds;
    this.timeoutMessage = `timed out (HARK_SUMMARY_TIMEOUT is ${options.timeoutSeconds} s)`;
  }

  get remainingMs(): number {
    return Math.max(0, this.deadline - performance.now());
  }

  private async requestSummary(backend: SummaryBackend, sessions: SessionView[], timeoutMs: number): Promise<string> {
    const kind = this.options.perSession ? "session" : "overall";
    const { text, omittedHitCount } = buildPromptInput(this.searchResult.query, sessions, backend.maxInputChars);
    const signal = AbortSignal.timeout(Math.ceil(timeoutMs));
    const reply = await backend.generate(INSTRUCTIONS[kind], text, signal).catch((error: unknown) => {
      const reason = signal.aborted ? this.timeoutMessage : getErrorMessage(error);
      throw new Error(truncateText(maskSecrets(reason), MAX_REASON_CHARS));
    });
    const summary = truncateText(maskSecrets(stripControlCharacters(reply)).trim(), MAX_SUMMARY_CHARS[kind]);
    if (summary === "") throw new Error("the reply was empty");
    if (omittedHitCount > 0) this.notices.push(createNotice("summary.hitsOmitted", { hitCount: omittedHitCount }));
    return summary;
  }

  /** Returns the summaries by ref. Sessions whose request fails are reported in one notice. */
  private async summarizeEachSession(backend: SummaryBackend, sessions: SessionView[]): Promise<Map<string, string>> {
    const summariesByRef = new Map<string, string>();
    const queue = [...sessions];
    let reason = this.timeoutMessage;
    const drainQueue = async (): Promise<void> => {
      for (let session = queue.shift(); session && this.remainingMs > 0; session = queue.shift()) {
        try {
          summariesByRef.set(session.ref, await this.requestSummary(backend, [session], this.remainingMs));
        } catch (error) {
          reason = getErrorMessage(error);
        }
      }
    };
    await Promise.all(Array.from({ length: MAX_CONCURRENT_REQUESTS }, drainQueue));
    const sessionCount = sessions.length - summariesByRef.size;
    if (sessionCount > 0) this.notices.push(createNotice("summary.sessionsOmitted", { sessionCount, reason }));
    return summariesByRef;
  }

  /** Throws only if the first request fails. Once it has succeeded, no other backend receives the text. */
  async summarizeWith(backend: SummaryBackend, firstRequestTimeoutMs: number): Promise<Summaries> {
    const { sessions } = this.searchResult;
    if (!this.options.perSession) {
      const overall = await this.requestSummary(backend, sessions, firstRequestTimeoutMs);
      return { engine: backend.name, overall };
    }
    const firstSession = sessions[0] as SessionView;
    const firstSummary = await this.requestSummary(backend, [firstSession], firstRequestTimeoutMs);
    const byRef = await this.summarizeEachSession(backend, sessions.slice(1));
    return { engine: backend.name, byRef: byRef.set(firstSession.ref, firstSummary) };
  }
}

/** `searchResult` must be masked and contain a hit. If `summaries` is absent, `notes` gives the reasons. */
export async function summarizeHits(
  environment: Environment,
  searchResult: SearchResult,
  options: SummaryOptions,
): Promise<{ summaries?: Summaries; notes: Notice[] }> {
  const isAllowed = (name: string): boolean => (options.requiredBackend ?? name) === name;
  const allowedCliNames = CLI_NAMES.filter(isAllowed);
  const cliBackends = allowedCliNames.flatMap((name) => createCliBackend(name, environment) ?? []);
  const backends = isAllowed("ollama") ? [...cliBackends, createOllamaBackend(environment.home.env)] : cliBackends;
  const summarizer = new Summarizer(searchResult, options);
  const failureNotices: Notice[] = [];
  for (const [backendIndex, backend] of backends.entries()) {
    const { remainingMs } = summarizer;
    if (remainingMs < 1) break;
    const hasFallbackCli = backendIndex < cliBackends.length - 1;
    const timeoutMs = hasFallbackCli ? FIRST_ATTEMPT_TIME_FRACTION * remainingMs : remainingMs;
    try {
      const summaries = await summarizer.summarizeWith(backend, timeoutMs);
      return { summaries, notes: [...failureNotices, ...summarizer.notices] };
    } catch (error) {
      const reason = getErrorMessage(error);
      failureNotices.push(createNotice("summary.backendFailed", { backend: backend.name, reason }));
    }
  }
  const notices = [createNotice("summary.allBackendsFailed", {})];
  const missingCliNames = allowedCliNames.filter((name) => !cliBackends.some((backend) => backend.name === name));
  if (missingCliNames.length > 0) notices.push(createNotice("summary.backendsMissing", { backends: missingCliNames }));
  return { notes: [...notices, ...failureNotices] };
}
