/** Values for `SessionInfo.titleRank`, by who wrote the title. */
export const TITLE_RANK = { prompt: 0, default: 1, generated: 2, custom: 3 } as const;

export interface SessionInfo {
  /** The native ID, which users and the resume command refer to. */
  id: string;
  /** Disambiguates sessions whose IDs repeat, for example by start time and directory. Must survive a file move. */
  identity?: string;
  /** Identifies this file among several that hold different turns of one session, so that equal texts get distinct keys. */
  part?: string;
  /** The native ID of the session that spawned this subagent. A fork has no parent. */
  parent?: string;
  project?: string;
  /** The SHA-256 of the project's path, if the transcript records one that `project` lacks. A known match replaces `project`. */
  projectHash?: string;
  /** Report each branch as it changes: the index keeps all of them. */
  branch?: string;
  /** The name of the machine that holds the source, if it is not this one. */
  machine?: string;
  /** Marks a session that the harness ran for its own purposes, such as an approval review. */
  isInternal?: boolean;
  /** Marks turns from a prompt log. They are dropped if another source has provided the session. */
  isPromptLog?: boolean;
  /** The harness's own title. Without one, `findFallbackTitle` chooses a title. */
  title?: string;
  /** A title replaces another of equal or lower rank. Default 1. */
  titleRank?: number;
  /** Milliseconds since the epoch; they extend the time span of the turns. */
  started?: number;
  updated?: number;
}
