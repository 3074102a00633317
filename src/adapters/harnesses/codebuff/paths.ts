/** The file names and paths that both discovery and parsing use. */
import { dirname, join } from "node:path";

export const getRunStatePath = (messagesPath: string): string => join(dirname(messagesPath), "run-state.json");
