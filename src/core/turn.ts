/** The index stores a role as its position in this list, so the order must not change. */
export const ROLES = ["user", "assistant", "cmd", "file", "summary", "tool", "thinking"] as const;
export type Role = (typeof ROLES)[number];

export const DEFAULT_ROLES: readonly Role[] = ["user", "assistant", "cmd", "file", "summary"];

export type CallStatus = "ok" | "failed";

/** One replacement in a file. A whole-file write has an empty `oldText`. */
export interface FileEdit {
  path: string;
  oldText: string;
  newText: string;
}

export interface Turn {
  /** The harness's own ID, unique in the session. Omit it rather than derive one from a position. */
  id?: string;
  role: Role;
  text: string;
  /** Milliseconds since the epoch. */
  time?: number;
  /** For `tool`: the tool and its command or path. For `file`: "read" or "changed". */
  label?: string;
  /** Marks a call of hark, or its output. Such a turn is stored, but never a hit. */
  isSelfInvocation?: boolean;
  /** Is replaced by a later turn with the same `id`, and never replaces one. */
  isPlaceholder?: boolean;
  /** For `tool`: the result of the call. Absent where the harness records none. */
  status?: CallStatus;
  /** For `tool`: marks a shell command's output. `turnId` is the `id` of that `cmd` turn; the default is the latest one. */
  command?: { turnId?: string };
  /** For `tool`: the call's replacements, patch hunks, whole-file writes and shell heredocs. */
  edits?: FileEdit[];
  /** Replaces a turn that an earlier adapter version stored, and is dropped if there is none. */
  replaceOnly?: boolean;
  /** For a turn without an `id`: what adapter version 1 emitted for the same record. The turn's key derives from it. */
  previous?: { role: Role; text: string };
}
