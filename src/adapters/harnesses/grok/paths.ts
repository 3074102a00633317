/** The file names and paths that both discovery and parsing use. */

export const PROMPT_LOG_FILE = "prompt_history.jsonl";

export const UPDATES_FILE = "updates.jsonl";
export const CHAT_HISTORY_FILE = "chat_history.jsonl";
export const SUMMARY_FILE = "summary.json";
