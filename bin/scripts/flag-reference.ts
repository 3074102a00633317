/** Writes docs/flags.md from the flag table: `npm run docs`. */
import { join } from "node:path";
import { FLAG_GROUPS, FLAGS, type FlagName, listFlagNames, listHarnessFlags } from "../../src/cli/flags/index.ts";
import { formatFlagSynopsis } from "../../src/cli/help.ts";

export const REFERENCE_PATH = join(import.meta.dir, "..", "..", "docs", "flags.md");

const formatCode = (text: string): string => `\`${text}\``;

function renderFlagRow(name: FlagName): string {
  const { help, example, action, repeatSeparator: joiner } = FLAGS[name];
  const remarks = [
    help.replace(/(?<![\w-])--?[a-z][\w-]*/g, formatCode),
    action && "An action",
    joiner && "May be repeated",
  ];
  const cells = [
    formatCode(formatFlagSynopsis(name)),
    `${remarks.filter(Boolean).join(". ")}.`,
    formatCode(`hark ${example}`),
  ];
  return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
}

export function renderFlagReference(): string {
  const groups = Object.entries(FLAG_GROUPS).map(([heading, group]) => {
    const rows = listFlagNames(group).map(renderFlagRow);
    return [`## ${heading}`, "", "| Flag | What it does | Example |", "|---|---|---|", ...rows].join("\n");
  });
  return `<!-- Generated from src/cli/flags by \`npm run docs\`. -->

# Flags

\`hark [WORDS…] [FLAGS]\`. Bare words are always a query, as is everything after \`--\`; a lone \`-\` reads the query from
standard input. A flag marked as an action does something other than search, and a command takes at most one.
An action rejects a flag that it would ignore, with exit code 2.
\`hark --help\` has the same list, with the query rules and the environment variables.

${groups.join("\n\n")}

## Harnesses

Each of these stands for \`--provider\` with that name, and they can be combined:

${listHarnessFlags().map(formatCode).join(", ")}
`;
}

if (import.meta.main) await Bun.write(REFERENCE_PATH, renderFlagReference());
