/** The file names and paths that both discovery and parsing use. */
import { dirname, join } from "node:path";

export const getWorkspaceFile = (chatPath: string): string => join(dirname(dirname(chatPath)), "workspace.json");
