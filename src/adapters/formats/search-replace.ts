/** Parses the SEARCH/REPLACE edit blocks of Aider, Cline and Roo Code, and gptme's ORIGINAL/UPDATED blocks. */

export interface SearchReplaceBlock {
  /** The lines between the previous block and this one. Aider puts the file's path there. */
  precedingLines: string[];
  oldText: string;
  newText: string;
}

const SEARCH_MARKER = /^(?:<{3,}|-{3,}) (?:SEARCH|ORIGINAL)>?\s*$/;
const DIVIDER = /^={5,9}\s*$/;
const REPLACE_MARKER = /^(?:>{3,}|\+{3,}) (?:REPLACE|UPDATED)>?\s*$/;
/** Roo Code puts the line range before the old text. */
const LINE_RANGE_HEADER = /^(?::(?:start|end)_line:\s*\d+\n)+-------(?:\n|$)/;

/** A block with no closing marker is ignored. */
export function parseSearchReplaceBlocks(text: string): SearchReplaceBlock[] {
  const blocks: SearchReplaceBlock[] = [];
  let section: "preceding" | "search" | "replace" = "preceding";
  let lines: Record<"preceding" | "search" | "replace", string[]> = { preceding: [], search: [], replace: [] };
  for (const line of text.split(/\r?\n/)) {
    if (section === "preceding" && SEARCH_MARKER.test(line)) section = "search";
    else if (section === "search" && DIVIDER.test(line)) section = "replace";
    else if (section === "replace" && REPLACE_MARKER.test(line)) {
      const oldText = lines.search.join("\n").replace(LINE_RANGE_HEADER, "");
      blocks.push({ precedingLines: lines.preceding, oldText, newText: lines.replace.join("\n") });
      section = "preceding";
      lines = { preceding: [], search: [], replace: [] };
    } else lines[section].push(line);
  }
  return blocks;
}
