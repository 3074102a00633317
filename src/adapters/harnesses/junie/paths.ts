/** The file names and paths that both discovery and parsing use. */
import { dirname, join } from "node:path";

export const getStatePath = (eventsPath: string): string => join(dirname(eventsPath), "state.json");
