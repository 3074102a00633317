/** How a front end spells options and commands: flags on the command line, arguments and tools over MCP. */
export interface NoticeHints {
  /** `name` is the flag's name without dashes, such as "include-self". */
  formatOption(name: string): string;
  /** `name` is the action's flag without dashes, such as "sessions". */
  formatCommand(name: string): string;
  /** How to get `subject` ("all of it", "them") once indexing has finished. */
  formatWaitHint(subject: string): string;
  /** Why the calling session is unknown, and how to name a session instead. */
  unknownCallerHint: string;
}

/** How a front end's users make the next call. */
export interface HintFormatter extends NoticeHints {
  /** `target` is `REF`, `REF:N`, `REF:A-B` or `REF:A-`. */
  formatOpen(target: string, options?: OpenHintOptions): string;
  /** The same search or list with another limit. */
  formatMore(limit: number): string;
  /** How to restrict a search to one session. */
  formatWithin(ref: string): string;
  /** How to ask for each hit's neighboring turns. */
  contextHint: string;
}

export interface OpenHintOptions {
  full?: boolean;
  role?: string;
  /** Characters of the first turn to skip. Only for a front end whose size limit a single turn can exceed. */
  skip?: number;
}
