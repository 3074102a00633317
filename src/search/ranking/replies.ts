/** Finds the reply to a question. A reply often repeats none of the question's words, and so does not match by itself. */
import { ROLES, type Role } from "../../core/turn.ts";
import { CONVERSATION } from "../../store/schema.ts";
import type { SessionStats } from "../../store/sessions.ts";
import { unpackRoleCode } from "../../store/turns/doc-table.ts";
import { TurnTable, unpackDocId, unpackPartition } from "../../store/turns/turn-table.ts";
import { EMPTY_POSTING_LIST } from "../posting-lists.ts";
import type { Searcher } from "../searcher.ts";
import type { ScoredPassage } from "./passage-scores.ts";

/** Bounds the scan for the end of an agent's work on one prompt. */
const MAX_SCANNED_TURNS = 2000;

export function getRole(searcher: Searcher, docAddress: number): Role {
  const metadata = searcher.docTables[unpackPartition(docAddress)].getMetadata(unpackDocId(docAddress));
  return ROLES[unpackRoleCode(metadata)] as Role;
}

/** Yields the addresses and roles of the prompts and replies after the turn of `passage`. */
function* readLaterMessages(searcher: Searcher, { sessionId, turn }: ScoredPassage): Generator<[number, Role]> {
  const { turnCount } = searcher.statsBySession[sessionId] as SessionStats;
  const turnTable = new TurnTable(searcher.store, sessionId, turnCount);
  for (let laterTurn = turn + 1; laterTurn <= Math.min(turnCount, turn + MAX_SCANNED_TURNS); laterTurn++) {
    const docAddress = turnTable.getDocAddress(laterTurn);
    if (unpackPartition(docAddress) !== CONVERSATION) continue;
    const role = getRole(searcher, docAddress);
    if (role === "user" || role === "assistant") yield [docAddress, role];
  }
}

/** An agent's earlier messages after a prompt report progress, and its last one has the answer. */
function findFinalReply(searcher: Searcher, prompt: ScoredPassage): number | undefined {
  let replyAddress: number | undefined;
  for (const [docAddress, role] of readLaterMessages(searcher, prompt)) {
    if (role === "user") break;
    replyAddress = docAddress;
  }
  return replyAddress;
}

function findUserAnswer(searcher: Searcher, question: ScoredPassage): number | undefined {
  const [nextMessage] = readLaterMessages(searcher, question);
  return nextMessage?.[1] === "user" ? nextMessage[0] : undefined;
}

/** If `passage` is a prompt, or a question that ends an agent's message, returns the address of its reply in scope. */
export function findReply(searcher: Searcher, passage: ScoredPassage): number | undefined {
  const role = getRole(searcher, passage.docAddress);
  const isLastPassage = passage.passageIndex === passage.passageCount - 1;
  let replyAddress: number | undefined;
  if (role === "user") replyAddress = findFinalReply(searcher, passage);
  else if (role === "assistant" && isLastPassage && /[?？]/.test(passage.text)) {
    replyAddress = findUserAnswer(searcher, passage);
  }
  if (replyAddress === undefined) return undefined;
  const [docIdsInScope] = searcher.filterByScope([Uint32Array.of(unpackDocId(replyAddress)), EMPTY_POSTING_LIST]);
  return docIdsInScope.length > 0 ? replyAddress : undefined;
}
