/** Parses the Markdown of one Aider run into turns. */
import type { SessionInfo } from "../../../core/session.ts";
import { getTagContent, stripTags } from "../../formats/tags.ts";
import { addCompletedCall } from "../../formats/tool-calls.ts";
import type { Sink } from "../../types.ts";
import { findEdits } from "./edits.ts";

const THINKING_TAGS = ["thinking-content-7bbeb8e1441453ad999a0bbba8a46d4b", "think"];
const LINE_PREFIX = /^(####|>)(?: |$)/;
/** Aider ends its own lines with two spaces, which distinguishes them from a reply's headings and quotes. */
const LINE_SUFFIX = "  ";
const SUFFIXED_LINE = /^(?:####|>) .* {2}$/m;
const SHELL_PROMPT = /^(?:!|\/run\s|\/test\s|\/(?=git\s))\s*(\S[\s\S]*)/;
const MODE_PROMPT = /^\/(ask|code|architect|context|help)\s+([\s\S]+)/;
const ADDED_FILE_NOTICE = /^Added (?!\d+ lines? of output )(.+) to the chat(?: \(read-only\))?\.?$/;

interface Section {
  kind: "prompt" | "notice" | "reply";
  lines: string[];
}

function splitSections(run: string): Section[] {
  const lines = run.split("\n");
  // If an editor has trimmed the suffixes, lines are classified by their prefixes alone.
  const usesSuffixes = SUFFIXED_LINE.test(run);
  // A last line with no newline is still being written, so its suffix may be missing.
  if (usesSuffixes && !run.endsWith(LINE_SUFFIX)) lines.pop();
  const sections: Section[] = [];
  let inMultilineNotice = false;
  for (const line of lines) {
    const lastSection = sections.at(-1);
    const [prefix, marker] = LINE_PREFIX.exec(line) ?? [];
    const hasSuffix = !usesSuffixes || line.endsWith(LINE_SUFFIX);
    // A multi-line notice has the prefix on its first line and the suffix on its last. A reply follows a blank line.
    const startsMultilineNotice = marker === ">" && !hasSuffix && lastSection && lastSection.kind !== "reply";
    if (inMultilineNotice || startsMultilineNotice) {
      inMultilineNotice = !hasSuffix;
      continue;
    }
    let kind: Section["kind"] = "reply";
    if (prefix && hasSuffix) kind = marker === ">" ? "notice" : "prompt";
    const text = kind === "reply" ? line : line.slice(prefix?.length).trimEnd();
    if (lastSection?.kind === kind && kind !== "notice") lastSection.lines.push(text);
    else sections.push({ kind, lines: [text] });
  }
  return sections;
}

/** Aider records neither the output nor the exit code of a command. */
function addCommand(sink: Sink, command: string): void {
  addCompletedCall(sink, { tool: "shell", command }, "");
}

function addAppliedEdit(sink: Sink, path: string, reply: string): void {
  const edits = findEdits(reply, path);
  if (edits.length === 0) sink.addTurn({ role: "file", text: path, label: "changed" });
  else {
    const call = { tool: "edit", paths: [path], modifiesFiles: true, input: edits, edits };
    addCompletedCall(sink, call, { output: "", status: "ok" });
  }
}

function addNotice(sink: Sink, notice: string, lastReply: string): void {
  const command = /^Running (.+)/.exec(notice)?.[1];
  const editedPath = /^Applied edit to (.+)/.exec(notice)?.[1];
  const addedPath = ADDED_FILE_NOTICE.exec(notice)?.[1];
  if (command) addCommand(sink, command);
  else if (editedPath) addAppliedEdit(sink, editedPath, lastReply);
  else if (addedPath) sink.addTurn({ role: "file", text: addedPath, label: "read" });
}

function addPrompt(sink: Sink, prompt: string): void {
  const command = SHELL_PROMPT.exec(prompt)?.[1];
  if (command) addCommand(sink, command);
  else sink.addTurn({ role: "user", text: prompt });
}

/** Aider logs the text that it forwards as a prompt: a mode command's argument, an architect's plan, help pages. */
function isForwardedPrompt(prompt: string, lastPrompt: string, lastReply: string): boolean {
  if (prompt === lastReply.replace(/(?<![ \t])[ \t]+$/gm, "")) return true;
  const [, mode, argument] = MODE_PROMPT.exec(lastPrompt) ?? [];
  return mode === "help" ? prompt.includes("\n") : prompt === argument;
}

/** `buildSessionInfo` receives the first line that the user typed. A run with no prompt is not a session. */
export function parseRun(sink: Sink, run: string, buildSessionInfo: (firstLine: string) => SessionInfo): void {
  const sections = splitSections(run)
    .map(({ kind, lines }) => ({ kind, firstLine: lines[0] ?? "", text: lines.join("\n").trim() }))
    .filter(({ kind, text }) => text !== "" && !(kind === "prompt" && text === "<blank>"));
  // The banner before the first prompt shows the command line, which may hold an API key.
  const firstPrompt = sections.find(({ kind }) => kind === "prompt");
  if (!firstPrompt) return;
  sink.selectSession(buildSessionInfo(firstPrompt.firstLine));

  let lastPrompt = "";
  let lastReply = "";
  for (const { kind, text } of sections.slice(sections.indexOf(firstPrompt))) {
    if (kind === "notice") addNotice(sink, text, lastReply);
    else if (kind === "prompt") {
      if (!isForwardedPrompt(text, lastPrompt, lastReply)) addPrompt(sink, text);
      lastPrompt = text;
      lastReply = "";
    } else {
      for (const tag of THINKING_TAGS) sink.addTurn({ role: "thinking", text: getTagContent(text, tag)?.trim() ?? "" });
      lastPrompt = "";
      lastReply = stripTags(text, ...THINKING_TAGS);
      sink.addTurn({ role: "assistant", text: lastReply });
    }
  }
}
