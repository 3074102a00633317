/** Adds one key to the text of a TOML document, preserving its comments and formatting. */

/**
 * Returns one text for each way in which the table could be defined: with a header, inline, with dotted keys, or not
 * yet. The caller parses them to select the right one. `keyPath` is `[table, key]`, and `value` a number or a boolean.
 */
export function listTomlInsertions(text: string, [table = "", key]: string[], value: unknown): string[] {
  const lineEnding = text.includes("\r\n") ? "\r\n" : "\n";
  const assignment = `${key} = ${JSON.stringify(value)}`;
  const tableName = `["']?${RegExp.escape(table)}["']?`;
  const separator = text === "" ? "" : lineEnding.repeat(text.endsWith("\n") ? 1 : 2);
  const replaceMatch = (pattern: string, buildReplacement: (match: string) => string): string =>
    text.replace(new RegExp(pattern, "m"), buildReplacement);
  return [
    replaceMatch(`^[ \\t]*\\[[ \\t]*${tableName}[ \\t]*\\].*`, (header) => `${header}${lineEnding}${assignment}`),
    replaceMatch(`^[ \\t]*${tableName}[ \\t]*=[ \\t]*\\{(?!\\s*\\})`, (opening) => `${opening} ${assignment},`),
    replaceMatch(`^[ \\t]*${tableName}[ \\t]*=[ \\t]*\\{`, (opening) => `${opening} ${assignment} `),
    replaceMatch(`^(?=[ \\t]*${tableName}[ \\t]*\\.)`, () => `${table}.${assignment}${lineEnding}`),
    `${text}${separator}[${table}]${lineEnding}${assignment}${lineEnding}`,
  ];
}
