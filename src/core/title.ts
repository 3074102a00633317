/** Chooses the title of a session that neither the user nor the harness has named. */
import type { Turn } from "./turn.ts";

/** A candidate replaces the stored one only if its rank is higher, so the first of each kind is kept. */
const FALLBACK_TITLE_RANK = { trivialPrompt: 0, branch: 1, commitSubject: 2, taskPrompt: 3 } as const;

export interface FallbackTitle {
  text: string;
  rank: number;
}

const BARE_SLASH_COMMAND = /^\/[\w:-]+$/;
/** Commands that configure the harness or its context, whatever their arguments. */
const SETUP_COMMAND =
  /^\/(?:add|add-dir|approvals|auth|cd|chat-mode|clear|color|compact|config|copy|drop|editor-model|effort|export|fast|help|login|mcp|model|models|output-style|permissions|plugin|read|read-only|reasoning-effort|rename|resume|theme|think-tokens|weak-model)\s/;
const FILLER_WORDS = new Set(
  `afternoon again ahead are continue do done evening exit go good hello hey hi it morning no nope now ok okay on ping
   please proceed quit sure test testing thank thanks there yeah yep yes yo you`.split(/\s+/),
);
/** A longer prompt states a task even if it is made of digits and symbols. */
const MAX_TRIVIAL_PROMPT_CHARS = 40;
/** The first line of `-m`'s argument, which agents often write as `"$(cat <<'EOF'`. */
const COMMIT_MESSAGE =
  /\bgit\b[^\n;&|]{0,200}? commit\b[^\n;&|]{0,200}? (?:-[a-z]*m|--message)[ =]?(?:"\$\(cat <<[^\n]{0,40}\n\s*([^\n]+)|"((?:[^"\\\n]|\\.){1,300})|'([^'\n]+))/;

export function isSetupCommand(prompt: string): boolean {
  return BARE_SLASH_COMMAND.test(prompt) || SETUP_COMMAND.test(prompt);
}

/** False for a greeting, a confirmation, a menu choice or a setup command. */
export function isTaskPrompt(prompt: string): boolean {
  const text = prompt.trim();
  if (isSetupCommand(text)) return false;
  if (text.length > MAX_TRIVIAL_PROMPT_CHARS) return true;
  const words = text.toLowerCase().match(/\p{L}+/gu) ?? [];
  return words.some((word) => !FILLER_WORDS.has(word) && !/^[a-z]$/.test(word));
}

function findCommitSubject(command: string): string | undefined {
  return command.includes(" commit") ? COMMIT_MESSAGE.exec(command)?.slice(1).find(Boolean) : undefined;
}

/** Returns the best candidate among `turns`, which may be only a part of the session. */
export function findFallbackTitle(
  turns: Pick<Turn, "role" | "text" | "label">[],
  branch?: string,
): FallbackTitle | undefined {
  const prompts = turns.filter(({ role, label }) => role === "user" && label !== "answer").map(({ text }) => text);
  const taskPrompt = prompts.find(isTaskPrompt);
  if (taskPrompt) return { text: taskPrompt, rank: FALLBACK_TITLE_RANK.taskPrompt };
  for (const { role, text } of turns) {
    const subject = role === "cmd" && findCommitSubject(text);
    if (subject) return { text: subject, rank: FALLBACK_TITLE_RANK.commitSubject };
  }
  if (branch) return { text: branch, rank: FALLBACK_TITLE_RANK.branch };
  return prompts[0] ? { text: prompts[0], rank: FALLBACK_TITLE_RANK.trivialPrompt } : undefined;
}
