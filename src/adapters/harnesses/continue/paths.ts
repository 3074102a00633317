/** The file names and paths that both discovery and parsing use. */

export const SESSION_LIST_FILE = "sessions.json";
