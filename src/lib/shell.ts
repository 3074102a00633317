/** Splits POSIX shell text into commands and arguments. Nothing is expanded. */

/** `<<WORD` or `<<-WORD`, with the word quoted or not; `<<<` is a here-string. */
export const HEREDOC_OPERATOR = /(?<!<)<<(-?)[ \t]*(['"\\]?)([A-Za-z_][\w.-]*)['"]?/;
const SHELL_TOKEN = /&&|\|\||[;|()\n]|\d?>>?[&|]?|(?:"[^"\\]*(?:\\[\s\S][^"\\]*)*"|'[^']*'|\\.|[^\s;&|()<>"'\\])+/g;
const PIPELINE_SEPARATORS = new Set(["&&", "||", ";", "(", ")", "\n"]);
const STDOUT_REDIRECTION = /^1?>>?\|?$/;
const COMMAND_PREFIXES = new Set(["sudo", "command", "then", "do", "else", "{"]);
/** Replaces the operator before tokenizing, to identify the pipeline that reads the here-document. */
export const OPERATOR_PLACEHOLDER = "\0";
/** Stands for a here-document, by its index, while a script is tokenized. */
const HEREDOC_REFERENCE = /\uE000(\d+)/;
/** Excludes here-documents. Tokenizing unbalanced quotes takes quadratic time. */
const MAX_SCRIPT_CHARS = 16_384;

export interface SimpleCommand {
  argv: string[];
  stdoutPath?: string;
  readsHeredoc: boolean;
}

function unquoteWord(word: string): string {
  if (!/["'\\]/.test(word)) return word;
  return word.replace(
    /"([^"\\]*(?:\\[\s\S][^"\\]*)*)"|'([^']*)'|\\(.)/g,
    (_, doubleQuoted?: string, singleQuoted?: string, escaped?: string) =>
      doubleQuoted?.replace(/\\(["$`\\])/g, "$1") ?? singleQuoted ?? escaped ?? "",
  );
}

export function parsePipelines(line: string): SimpleCommand[][] {
  let command: SimpleCommand = { argv: [], readsHeredoc: false };
  const pipelines = [[command]];
  let previousToken = "";
  for (const token of line.match(SHELL_TOKEN) ?? []) {
    if (token === "|" || PIPELINE_SEPARATORS.has(token)) {
      command = { argv: [], readsHeredoc: false };
      if (token === "|") pipelines.at(-1)?.push(command);
      else pipelines.push([command]);
    } else if (token === OPERATOR_PLACEHOLDER) command.readsHeredoc = true;
    else if (STDOUT_REDIRECTION.test(previousToken)) command.stdoutPath = unquoteWord(token);
    else if (!/^\d?>/.test(token) && !/^\d?>/.test(previousToken)) {
      if (command.argv.length > 0 || !COMMAND_PREFIXES.has(token)) command.argv.push(unquoteWord(token));
    }
    previousToken = token;
  }
  return pipelines;
}

/** As in a shell, a here-document without its delimiter line ends with the script. */
export function readHeredoc(
  lines: string[],
  startIndex: number,
  operator: RegExpExecArray,
): { body: string; endIndex: number } {
  const [, stripsTabs, quote, delimiter] = operator;
  let body = "";
  let endIndex = startIndex;
  for (; endIndex < lines.length; endIndex++) {
    const rawLine = lines[endIndex] as string;
    const line = stripsTabs ? rawLine.replace(/^\t+/, "") : rawLine;
    if (line === delimiter) break;
    body += `${line}\n`;
  }
  return { body: quote ? body : body.replace(/\\([$`\\])/g, "$1"), endIndex };
}

/**
 * Returns the pipelines of a script of several lines. The body of a here-document replaces the argument that contains
 * it, as in `"$(cat <<EOF …)"`, or else becomes an argument of its command.
 */
export function parseScript(script: string): SimpleCommand[][] {
  const lines = script.split(/\r?\n/);
  const bodies: string[] = [];
  let code = "";
  for (let index = 0; index < lines.length && code.length < MAX_SCRIPT_CHARS; index++) {
    const line = (lines[index] as string).replace(/^\s*#.*/, "");
    const operator = HEREDOC_OPERATOR.exec(line);
    code += `${line.replace(HEREDOC_OPERATOR, ` \uE000${bodies.length} `)}\n`;
    if (!operator) continue;
    const { body, endIndex } = readHeredoc(lines, index + 1, operator);
    bodies.push(body);
    index = endIndex;
  }
  const pipelines = parsePipelines(code.slice(0, MAX_SCRIPT_CHARS).replaceAll("\\\n", " "));
  for (const command of bodies.length > 0 ? pipelines.flat() : []) {
    command.argv = command.argv.map((argument) => bodies[Number(HEREDOC_REFERENCE.exec(argument)?.[1])] ?? argument);
  }
  return pipelines.filter(([command]) => command?.argv.length);
}
