/** Attributes a commit to sessions. */
import type { Mask } from "../../core/secrets.ts";
import type { GitCommit } from "../../lib/git-commit.ts";
import { buildSessionView } from "../../sessions/views.ts";
import type { IndexContext } from "../../store/context.ts";
import type { AttributedSession } from "./blame-file.ts";
import { findMessageTurns, findShaTurns } from "./commit-commands.ts";
import { findLineEvidence } from "./commit-lines.ts";
import { EditHistory, findCheckoutRoots, type SessionTurn } from "./edit-history.ts";
import { EvidenceReader } from "./evidence-views.ts";

export interface CommitSession extends AttributedSession {
  /** The strongest kind that the session has. */
  evidence: "sha" | "message" | "lines";
}

/** Returns the sessions by kind of evidence, and within a kind, by their share of the commit's lines. */
export function blameCommit(context: IndexContext, commit: GitCommit, mask: Mask): CommitSession[] {
  const { cwd } = context.environment;
  const history = new EditHistory(context.store);
  const evidenceReader = new EvidenceReader(history, mask);
  const linesBySession = findLineEvidence(history, commit, findCheckoutRoots(cwd, cwd));
  const getScore = ({ row }: SessionTurn): number => linesBySession.get(row.id)?.score ?? 0;
  const turnsByEvidence: [CommitSession["evidence"], SessionTurn[]][] = [
    ["sha", findShaTurns(history, commit)],
    ["message", findMessageTurns(history, commit, ({ id }) => linesBySession.has(id))],
    ["lines", Array.from(linesBySession.values(), ({ edit }) => edit)],
  ];

  const sessionsById = new Map<number, CommitSession>();
  for (const [evidence, turns] of turnsByEvidence) {
    for (const { row, turn } of turns.sort((a, b) => getScore(b) - getScore(a))) {
      if (sessionsById.has(row.id)) continue;
      const lines = linesBySession.get(row.id);
      const hits = [
        ...(lines ? [evidenceReader.buildEditHit(lines.edit, lines.line)] : []),
        ...(evidence === "lines" ? [] : [evidenceReader.buildTurnHit(row, turn, "commit")]),
        ...evidenceReader.listContextHits(row, lines?.edit.turn ?? turn),
      ];
      const view = buildSessionView(context, row, mask);
      sessionsById.set(row.id, { ...view, hit_count: hits.length, hits, line_count: lines?.lineCount ?? 0, evidence });
    }
  }
  return [...sessionsById.values()];
}
