/** What a reader sends to the writer: turns that are already hashed and compressed, so that workers do that work. */

import { hashCommand } from "../../core/command-hash.ts";
import { hashEditLines } from "../../core/line-hashes.ts";
import type { SessionInfo } from "../../core/session.ts";
import type { CallStatus } from "../../core/turn.ts";
import { computeHash52 } from "../../core/turn-key.ts";
import { PARTITIONS, type Partition } from "../schema.ts";
import { BLOCK_BYTES, type Block, packBlocks, type StoredTurn } from "./block.ts";
import { getDocFlags, getPartitionForRole, getRoleCode } from "./doc-table.ts";

/** `placeholder` never replaces a stored turn; `replaceOnly` never adds one. */
export const WriteMode = { normal: 0, placeholder: 1, replaceOnly: 2 } as const;

/** Parallel arrays with one element for each turn, in reading order. */
export interface TurnColumns {
  /** A negative key is that of a text's first occurrence; the writer counts the duplicates. */
  keys: number[];
  contentHashes: number[];
  roleCodes: number[];
  byteLengths: number[];
  /** Milliseconds since the epoch, or 0. */
  times: number[];
  /** See `DocFlag`. */
  flags: number[];
  writeModes: number[];
}

/** Each `turnIndex` is an index into the turn columns. */
export interface PackedTurns extends TurnColumns {
  commands: [turnIndex: number, hash: number][];
  fileAccesses: [turnIndex: number, path: string][];
  edits: [turnIndex: number, editIndex: number, path: string, lineHashes: number[]][];
  truncatedTurnIndexes: number[];
  blocks: Record<Partition, Block[]>;
}

export interface CommandResult {
  /** The `cmd` turn, by its index in this batch or by its key. With neither, it is the session's latest one. */
  commandIndex?: number;
  commandKey?: number;
  /** Undefined if the command printed nothing. */
  outputIndex?: number;
  status?: CallStatus;
}

export interface SessionBatch extends PackedTurns {
  info: SessionInfo;
  /** Shown for a session with no title. It replaces a stored one of lower rank. */
  firstPrompt?: { text: string; rank: number };
  branches: string[];
  commandResults: CommandResult[];
}

export interface Batch {
  sessions: SessionBatch[];
  /** Whether this read resumed from a cursor. */
  isContinuation: boolean;
  titles: [turnKey: number, title: string][];
  deletedSessions: Pick<SessionInfo, "id" | "identity">[];
  /** JSON. Everything before this position is in this batch or an earlier one. */
  cursor?: string;
  /** Set in a source's last batch. A failed read keeps its old cursor, and a delayed one is retried on the next call. */
  end?: { outcome: "read" | "failed" | "delayed"; problems: string[] };
}

export interface PendingTurn {
  turn: StoredTurn;
  /** Undefined for a turn whose key derives from its text. */
  key?: number;
  writeMode: number;
}

/** Keeps a text key negative however often its text repeats. */
const DUPLICATE_KEY_RANGE = 2 ** 24;

export const hashContent = (textBytes: Uint8Array, roleCode: number): number => Bun.hash.xxHash32(textBytes, roleCode);

/** Returns the key of the first turn that has this text and role, and no ID. `part` is `SessionInfo.part`. */
export function getTextKey(textBytes: Uint8Array, roleCode: number, part: string | undefined): number {
  const seed = 8 * (part ? computeHash52(part) % 2 ** 24 : 0) + roleCode;
  return -(computeHash52(textBytes, seed) + DUPLICATE_KEY_RANGE);
}

/** The keys of logged prompts are below every text key, and within the safe integers. */
const MAX_LOGGED_PROMPT_KEY = -(2 ** 52 + 2 * DUPLICATE_KEY_RANGE);
const LOGGED_DUPLICATE_RANGE = 2 ** 19;

/** Returns the key of the first turn from a prompt log that has `contentHash`. */
export function getLoggedPromptKey(contentHash: number): number {
  return MAX_LOGGED_PROMPT_KEY - contentHash * LOGGED_DUPLICATE_RANGE;
}

export const isLoggedPromptKey = (key: number): boolean => key <= MAX_LOGGED_PROMPT_KEY;

/** Hashes and compresses the turns of one session. `replaceOnly` turns must come last, and get blocks of their own. */
export function packTurns(pendingTurns: PendingTurn[], { project, part, isPromptLog }: SessionInfo): PackedTurns {
  const createColumn = (): number[] => new Array(pendingTurns.length).fill(0);
  const packed: PackedTurns = {
    keys: createColumn(),
    contentHashes: createColumn(),
    byteLengths: createColumn(),
    roleCodes: pendingTurns.map(({ turn }) => getRoleCode(turn.role)),
    times: pendingTurns.map(({ turn }) => turn.time ?? 0),
    flags: pendingTurns.map(({ turn }) => getDocFlags(turn)),
    writeModes: pendingTurns.map(({ writeMode }) => writeMode),
    commands: [],
    fileAccesses: [],
    edits: [],
    truncatedTurnIndexes: [],
    blocks: [[], []],
  };
  const turnIndexesByPartition: Record<Partition, number[]> = [[], []];
  for (const [turnIndex, { turn }] of pendingTurns.entries()) {
    turnIndexesByPartition[getPartitionForRole(packed.roleCodes[turnIndex] as number)].push(turnIndex);
    if (turn.role === "cmd") packed.commands.push([turnIndex, hashCommand(turn.text, project)]);
    if (turn.role === "file") packed.fileAccesses.push([turnIndex, turn.text]);
    if (turn.omittedChars) packed.truncatedTurnIndexes.push(turnIndex);
    for (const [editIndex, { path, oldText, newText }] of turn.edits?.entries() ?? []) {
      packed.edits.push([turnIndex, editIndex, path, hashEditLines(oldText, newText)]);
    }
  }
  const packGroup = (partition: Partition, turnIndexes: number[]): Block[] => {
    const turns = turnIndexes.map((turnIndex) => (pendingTurns[turnIndex] as PendingTurn).turn);
    return packBlocks(turns, BLOCK_BYTES[partition], (index, textBytes) => {
      const turnIndex = turnIndexes[index] as number;
      const roleCode = packed.roleCodes[turnIndex] as number;
      const contentHash = hashContent(textBytes, roleCode);
      const key = isPromptLog ? getLoggedPromptKey(contentHash) : pendingTurns[turnIndex]?.key;
      packed.keys[turnIndex] = key ?? getTextKey(textBytes, roleCode, part);
      packed.contentHashes[turnIndex] = contentHash;
      packed.byteLengths[turnIndex] = textBytes.length;
    });
  };
  const isReplaceOnly = (turnIndex: number): boolean => packed.writeModes[turnIndex] === WriteMode.replaceOnly;
  for (const partition of PARTITIONS) {
    const turnIndexes = turnIndexesByPartition[partition];
    const otherIndexes = turnIndexes.filter((turnIndex) => !isReplaceOnly(turnIndex));
    const groups = [otherIndexes, turnIndexes.filter(isReplaceOnly)];
    packed.blocks[partition] = groups.flatMap((group) => packGroup(partition, group));
  }
  return packed;
}
