/** The file names and paths that both discovery and parsing use. */

export const getMetaPath = (transcriptPath: string): string => transcriptPath.replace(/\.jsonl$/, ".meta.json");
