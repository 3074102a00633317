/** Selects the turns of a recap by fixed rules, and reads them. */
import type { Mask } from "../core/secrets.ts";
import { isSetupCommand, isTaskPrompt } from "../core/title.ts";
import type { CallStatus, Role } from "../core/turn.ts";
import { collapseWhitespace } from "../lib/sanitize.ts";
import { truncateText } from "../lib/text.ts";
import { type CommandRow, listCommands } from "../store/commands.ts";
import type { Store } from "../store/database.ts";
import { listFileChanges } from "../store/files.ts";
import { listSessionRows, listSubagentIds, type SessionRow } from "../store/sessions.ts";
import { SessionReader } from "../store/turns/session-reader.ts";
import { extractTestResult } from "./command-outcomes.ts";
import { getCommandWeight } from "./command-weight.ts";
import { type Section, takeWithinBudget } from "./recap-budget.ts";
import type { TurnView } from "./result.ts";
import { buildTurnView } from "./views.ts";
import { readCommandRun, readWorkLog } from "./work-log.ts";

export interface FileView {
  path: string;
  /** The last change. */
  turn: number;
  times: number;
}

/** The last run of a command. */
export interface CommandView extends Omit<TurnView, "status"> {
  times: number;
  status: CallStatus | null;
}

export interface SubagentView {
  ref: string;
  title: string;
}

/** The plan's weight keeps it whole up to about two thirds of the budget. */
const SECTION_WEIGHTS = {
  plan: 80,
  firstPrompt: 8,
  lastReply: 5,
  decisions: 5,
  prompts: 6,
  summary: 6,
  replies: 4,
  finalTurns: 0.7,
  commits: 1.5,
  pullRequests: 1.5,
  files: 1,
  commands: 1.5,
  subagents: 0.5,
};
const DECISION_LABELS: (string | undefined)[] = ["answer", "correction"];
const FINAL_TURN_COUNT = 6;
/** After the first prompt, these many have priority over the latest. */
const EARLY_PROMPT_COUNT = 2;
const MAX_TITLE_CHARS = 80;

export class RecapReader {
  private readonly reader: SessionReader;

  /** No more is read than could fit in `maxChars`, which may be Infinity. */
  constructor(
    private readonly store: Store,
    private readonly row: SessionRow,
    private readonly mask: Mask,
    private readonly maxChars: number,
  ) {
    this.reader = new SessionReader(store, row.id);
  }

  /** The last proposed plan, and the answers and corrections. */
  readPlanSections(): Record<"plan" | "decisions", Section<TurnView>> {
    const planTurns = this.findTurnsInReverse(["assistant"]).filter((turn) => this.getLabel(turn) === "plan");
    const decisionTurns = this.findTurnsInReverse(["user"]).filter((turn) => this.isDecision(turn));
    return {
      plan: this.readTurnSection("plan", planTurns.take(1).toArray()),
      decisions: this.readTurnSection("decisions", decisionTurns.toArray(), "line"),
    };
  }

  /** `planTurn` has its own section, so it is in none of these. */
  readConversationSections(planTurn: number | undefined) {
    const findLastTurns = (roles: Role[], count: number): number[] =>
      this.findTurnsInReverse(roles)
        .filter((turn) => turn !== planTurn && !this.isSetupPrompt(turn))
        .take(count)
        .toArray();
    const lastReplyTurns = findLastTurns(["assistant"], 1);
    const finalTurns = findLastTurns(["user", "assistant", "cmd"], FINAL_TURN_COUNT);
    const promptTurns = this.findTurnsInReverse(["user"])
      .filter((turn) => !this.isDecision(turn))
      .toArray();
    // The task may follow a greeting or a command such as /model.
    const taskIndex = promptTurns.findLastIndex((turn) => isTaskPrompt(this.reader.getText(turn)));
    const firstPromptTurns = promptTurns.splice(taskIndex, 1);
    const earlyPromptTurns = promptTurns.splice(-EARLY_PROMPT_COUNT).reverse();
    const turnsInOtherSections = [planTurn, ...lastReplyTurns, ...finalTurns];
    const replyTurns = this.listClosingReplies().filter((turn) => !turnsInOtherSections.includes(turn));
    return {
      firstPrompt: this.readTurnSection("firstPrompt", firstPromptTurns),
      prompts: this.readTurnSection("prompts", [...earlyPromptTurns, ...promptTurns], "line"),
      replies: this.readTurnSection("replies", replyTurns, "line"),
      summary: this.readTurnSection("summary", findLastTurns(["summary"], 1)),
      lastReply: this.readTurnSection("lastReply", lastReplyTurns),
      finalTurns: this.readTurnSection(
        "finalTurns",
        finalTurns.filter((turn) => turn !== lastReplyTurns[0]),
        "line",
      ),
      subagents: this.readSubagents(),
    };
  }

  /** Covers the turns from `minTurn` on. */
  readWorkSections(minTurn: number) {
    const commands = listCommands(this.store, this.row.id).filter(({ turn }) => turn >= minTurn);
    const workLog = readWorkLog(this.reader, commands, this.mask);
    const sections = {
      commits: this.readSection("commits", workLog.commits.toReversed(), (commit) => commit),
      pullRequests: this.readSection("pullRequests", workLog.pull_requests.toReversed(), (pullRequest) => pullRequest),
      files: this.readFiles(minTurn),
      commands: this.readCommands(commands),
    };
    return { sections, lastTest: workLog.last_test };
  }

  /** Decodes no text. */
  private *findTurnsInReverse(roles: Role[]): Generator<number> {
    for (let turn = this.row.turnCount; turn >= 1; turn--) {
      if (roles.includes(this.reader.getRole(turn))) yield turn;
    }
  }

  private getLabel(turn: number): string | undefined {
    return this.reader.hasFlag(turn, "label") ? this.reader.getTurn(turn).label : undefined;
  }

  private isDecision(turn: number): boolean {
    return DECISION_LABELS.includes(this.getLabel(turn));
  }

  private isSetupPrompt(turn: number): boolean {
    return this.reader.getRole(turn) === "user" && isSetupCommand(this.reader.getText(turn));
  }

  /** Lists the last reply before each prompt, newest first. It reports the outcome, and explains a prompt like "yes". */
  private listClosingReplies(): number[] {
    const turns = this.findTurnsInReverse(["user", "assistant"]).toArray();
    const hasRole = (turn: number | undefined, role: Role): boolean =>
      turn !== undefined && this.reader.getRole(turn) === role;
    return turns.filter((turn, index) => hasRole(turn, "assistant") && hasRole(turns[index - 1], "user"));
  }

  private readTurn(turn: number, layout?: "line"): TurnView {
    const isUncut = this.maxChars === Infinity;
    const view = buildTurnView(this.row, turn, this.reader.getTurn(turn), this.mask, isUncut ? "none" : this.maxChars);
    return layout === "line" && !isUncut ? { ...view, text: collapseWhitespace(view.text) } : view;
  }

  private readSection<Source, Item extends object>(
    name: keyof typeof SECTION_WEIGHTS,
    sources: Source[],
    readItem: (source: Source) => Item,
  ): Section<Item> {
    const items = takeWithinBudget(sources.values().map(readItem), this.maxChars);
    return { items, totalCount: sources.length, weight: SECTION_WEIGHTS[name] };
  }

  private readTurnSection(name: keyof typeof SECTION_WEIGHTS, turns: number[], layout?: "line"): Section<TurnView> {
    return this.readSection(name, turns, (turn) => this.readTurn(turn, layout));
  }

  private readSubagents(): Section<SubagentView> {
    const { store, row, mask } = this;
    const subagentRows = listSessionRows(store, { ids: listSubagentIds(store, row.harness, row.nativeId) });
    return this.readSection("subagents", subagentRows, ({ ref, title }) => ({
      ref,
      title: truncateText(mask(title ?? ""), MAX_TITLE_CHARS),
    }));
  }

  /** In descending order of changes. */
  private readFiles(minTurn: number): Section<FileView> {
    const changes = listFileChanges(this.store, this.row.id).filter(({ turn }) => turn >= minTurn);
    const groups = [...Map.groupBy(changes.reverse(), ({ path }) => path)].sort((a, b) => b[1].length - a[1].length);
    return this.readSection("files", groups, ([path, fileChanges]) => ({
      path: this.mask(path),
      turn: fileChanges[0]?.turn as number,
      times: fileChanges.length,
    }));
  }

  /** The commands that are not read-only, by weight and then newest first. */
  private readCommands(commands: CommandRow[]): Section<CommandView> {
    const { reader } = this;
    const otherCommands = commands.filter(({ turn }) => !reader.hasFlag(turn, "selfInvocation"));
    const usages = Array.from(Map.groupBy(otherCommands.reverse(), ({ hash }) => hash).values(), (runs) => {
      const lastRun = runs[0] as CommandRow;
      return { lastRun, times: runs.length, weight: getCommandWeight(reader.getText(lastRun.turn)) };
    });
    const notableUsages = usages.filter(({ weight }) => weight > 0).sort((a, b) => b.weight - a.weight);
    return this.readSection("commands", notableUsages, ({ lastRun, times }) => {
      // A pipe hides the exit status of failed tests.
      const hasFailedTests = extractTestResult(readCommandRun(reader, lastRun))?.status === "failed";
      return { ...this.readTurn(lastRun.turn, "line"), times, status: hasFailedTests ? "failed" : lastRun.status };
    });
  }
}
