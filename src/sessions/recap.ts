/** Builds an extractive summary of a session by fixed rules, without a model. */
import type { Mask } from "../core/secrets.ts";
import type { IndexContext } from "../store/context.ts";
import { listBranches, type SessionRow } from "../store/sessions.ts";
import { fitSections } from "./recap-budget.ts";
import { type CommandView, type FileView, RecapReader, type SubagentView } from "./recap-sections.ts";
import type { TurnView } from "./result.ts";
import type { WorkLog } from "./work-log.ts";

/** `--json` prints it: fields may be added, but never changed. */
export interface Recap extends WorkLog {
  /** All prompts, or the first few and the latest. Includes `decisions`. */
  asked: TurnView[];
  /** The last reply before each prompt. */
  replies: TurnView[];
  /** The last plan that the agent proposed. */
  plan: TurnView | null;
  /** The person's answers and corrections. */
  decisions: TurnView[];
  /** The last compaction summary. */
  summary: TurnView | null;
  /** The last few prompts, replies and commands. */
  stopped: TurnView[];
  files: FileView[];
  commands: CommandView[];
  subagents: SubagentView[];
  /** Every branch that the session was on. */
  branches: string[];
  /** The number of items of each kind that exceeded the budget. */
  omitted: Record<
    "asked" | "replies" | "decisions" | "files" | "commands" | "commits" | "pull_requests" | "subagents",
    number
  >;
  /** The first turn that was scanned for files and commands: 1, except in a very long session. */
  gathered_from: number;
}

/** Rating commands decodes each of them, so only this many of the latest turns are scanned, unless nothing is to be cut. */
const MAX_SCANNED_TURNS = 50_000;

const sortByTurn = <Item extends { turn: number }>(items: Item[]): Item[] => items.toSorted((a, b) => a.turn - b.turn);

/** Both together take about `maxChars`. */
export function readPlanAndDecisions(
  { store }: IndexContext,
  row: SessionRow,
  mask: Mask,
  maxChars: number,
): Pick<Recap, "plan" | "decisions"> {
  const { plan, decisions } = store.withSnapshot(() => new RecapReader(store, row, mask, maxChars).readPlanSections());
  const items = fitSections({ plan: { ...plan, weight: 2 * decisions.weight }, decisions }, maxChars);
  return { plan: items.plan[0] ?? null, decisions: sortByTurn(items.decisions) };
}

/**
 * Reads the session once, and returns a function that builds its recap for any budget up to `maxChars`. With Infinity,
 * nothing is cut. Call it within a snapshot.
 */
export function prepareRecap(
  { store }: IndexContext,
  row: SessionRow,
  mask: Mask,
  maxChars: number,
): (budgetChars: number) => Recap {
  const reader = new RecapReader(store, row, mask, maxChars);
  const firstScannedTurn = maxChars === Infinity ? 1 : Math.max(1, row.turnCount - MAX_SCANNED_TURNS + 1);
  const planSections = reader.readPlanSections();
  const conversationSections = reader.readConversationSections(planSections.plan.items[0]?.turn);
  const { sections: workSections, lastTest } = reader.readWorkSections(firstScannedTurn);
  const sections = { ...planSections, ...conversationSections, ...workSections };
  const branches = listBranches(store, row.id);
  return (budgetChars) => {
    const items = fitSections(sections, budgetChars);
    const countOmitted = (name: keyof typeof sections): number => sections[name].totalCount - items[name].length;
    return {
      asked: sortByTurn([...items.firstPrompt, ...items.prompts, ...items.decisions]),
      replies: sortByTurn(items.replies),
      plan: items.plan[0] ?? null,
      decisions: sortByTurn(items.decisions),
      summary: items.summary[0] ?? null,
      stopped: sortByTurn([...items.finalTurns, ...items.lastReply]),
      files: items.files,
      commands: sortByTurn(items.commands),
      commits: items.commits.toReversed(),
      pull_requests: items.pullRequests.toReversed(),
      last_test: lastTest,
      subagents: items.subagents.toReversed(),
      branches,
      omitted: {
        asked: countOmitted("prompts") + countOmitted("decisions"),
        replies: countOmitted("replies"),
        decisions: countOmitted("decisions"),
        files: countOmitted("files"),
        commands: countOmitted("commands"),
        commits: countOmitted("commits"),
        pull_requests: countOmitted("pullRequests"),
        subagents: countOmitted("subagents"),
      },
      gathered_from: firstScannedTurn,
    };
  };
}
