/** What the two export formats share: the order of a document, and the wording of its parts. */
import type { SessionExport } from "../../app/export.ts";
import { collapseWhitespace } from "../../lib/sanitize.ts";
import { formatCount, truncateText } from "../../lib/text.ts";
import { formatLocalMinute } from "../../lib/time.ts";
import { type CallEntry, listEntryTurns } from "../../sessions/export-entries.ts";
import type { SessionView, TurnView } from "../../sessions/result.ts";

export interface CodeBlock {
  language: "sh" | "diff" | "text";
  text: string;
}

/** A tool call or a thinking turn, which is collapsed behind one line. */
export interface Fold {
  turns: number[];
  /** The tool's name, `$` for a command, or "Thinking". */
  name: string;
  subject: string;
  /** For an edit. */
  lineCounts?: { added: number; removed: number };
  isFailed?: boolean;
  blocks: CodeBlock[];
  markdown?: string;
}

export interface Message {
  turn: number;
  role: TurnView["role"];
  /** Such as "User" or "Assistant (plan)". */
  speaker: string;
  time: string;
  markdown: string;
}

export interface ExportFormat {
  renderHeader(title: string, facts: string[]): string;
  /** `isContinued` if the previous message has the same speaker. */
  renderMessage(message: Message, isContinued: boolean): string;
  renderFold(fold: Fold): string;
  footer: string;
}

export interface ExportChunk {
  text: string;
  /** The last turn that it shows: 0 for the header, and Infinity for the footer. */
  lastTurn: number;
}

const MAX_SUBJECT_CHARS = 160;
const SPEAKERS: Partial<Record<TurnView["role"], string>> = { user: "User", summary: "Compaction summary" };

const toSubject = (text: string): string =>
  truncateText(collapseWhitespace(text.slice(0, 4 * MAX_SUBJECT_CHARS)), MAX_SUBJECT_CHARS);

function countDiffLines(diff: string): Fold["lineCounts"] {
  return { added: diff.match(/^\+/gm)?.length ?? 0, removed: diff.match(/^-/gm)?.length ?? 0 };
}

function describeCall({ inputs, result }: CallEntry): Pick<Fold, "name" | "subject"> {
  const [firstInput] = inputs;
  if (firstInput?.role === "cmd") return { name: "$", subject: toSubject(firstInput.text) };
  const [name = "", ...labelWords] = (result?.label ?? firstInput?.label ?? "Output").split(" ");
  const subject =
    inputs.map(({ text }) => text).join(", ") || labelWords.join(" ") || (result?.text.split("\n", 1)[0] ?? "");
  return { name, subject: toSubject(subject) };
}

function buildCallFold(call: CallEntry, ref: string): Fold {
  const { inputs, result, status } = call;
  const { name, subject } = describeCall(call);
  const inputText = inputs.map(({ text }) => text).join(name === "$" ? "" : ", ");
  const cutNote = result?.cut && `[${result.cut} characters cut: hark --open ${ref}:${result.turn} --raw]`;
  const blocks: CodeBlock[] = [
    { language: name === "$" ? "sh" : "text", text: name === "$" || inputText !== subject ? inputText : "" },
    { language: "diff", text: result?.diff ?? "" },
    { language: "text", text: result?.output ?? result?.text ?? "" },
    { language: "text", text: cutNote || "" },
  ];
  return {
    turns: listEntryTurns(call).map(({ turn }) => turn),
    name,
    subject,
    lineCounts: result?.diff ? countDiffLines(result.diff) : undefined,
    isFailed: status === "failed",
    blocks: blocks.filter(({ text }) => text !== ""),
  };
}

function buildMessage({ turn, role, label, time, text }: TurnView): Message {
  const speaker = `${SPEAKERS[role] ?? "Assistant"}${label ? ` (${label})` : ""}`;
  return { turn, role, speaker, time: formatLocalMinute(Date.parse(time)), markdown: text };
}

function listSessionFacts({ harness, project, branch, date, turn_count: turnCount, ref }: SessionView): string[] {
  const facts = [harness, project, branch && `branch ${branch}`, date, formatCount(turnCount, "turn"), `ref ${ref}`];
  return facts.flatMap((fact) => (fact ? collapseWhitespace(fact) : []));
}

export async function* renderDocument(
  { session, entries }: SessionExport,
  format: ExportFormat,
): AsyncGenerator<ExportChunk> {
  const title = collapseWhitespace(session.title) || `Session ${session.ref}`;
  yield { text: format.renderHeader(title, listSessionFacts(session)), lastTurn: 0 };
  let previousSpeaker: string | undefined;
  for await (const entry of entries) {
    const lastTurn = listEntryTurns(entry).at(-1)?.turn ?? 0;
    if (entry.kind === "call") {
      yield { text: format.renderFold(buildCallFold(entry, session.ref)), lastTurn };
    } else if (entry.turn.role === "thinking") {
      const fold = { turns: [lastTurn], name: "Thinking", subject: "", blocks: [], markdown: entry.turn.text };
      yield { text: format.renderFold(fold), lastTurn };
    } else {
      const message = buildMessage(entry.turn);
      yield {
        text: format.renderMessage(message, message.role !== "user" && message.speaker === previousSpeaker),
        lastTurn,
      };
      previousSpeaker = message.speaker;
    }
  }
  yield { text: format.footer, lastTurn: Infinity };
}
