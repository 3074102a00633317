/** Rates how much a shell command reveals about the work of a session. */

const READ_ONLY_COMMAND = new RegExp(
  `^(?:${[
    /(?:ls|ll|tree|cat|bat|head|tail|less|nl|wc|sort|uniq|cut|tr|awk|jq|[ef]?grep|rg|ag|find|fd|diff|stat|file|du|df)/,
    /(?:cd|pwd|echo|printf|which|type|command -v|env$|printenv|date|sleep|true|test|\[|ps|lsof|for|done|fi)/,
    /sed(?!.*\s-i)/,
    /git(?: -C \S+| --no-pager)* (?:status|diff|log|show|blame|grep|ls-\w+|rev-\w+|branch(?! -[dDmM])|remote -v|stash list)/,
    /gh \w+ (?:view|list|diff|checks|status)/,
  ]
    .map(({ source }) => source)
    .join("|")})(?:\\s|$)`,
);
const HIGH_IMPACT_COMMAND =
  /^(?:git(?: -C \S+)? (?:commit|push|merge|rebase|tag|revert|reset|cherry-pick)|gh \w+ (?:create|merge|close))(?:\s|$)|^(?!git )(?:\S+ ){1,3}\S*\b(?:publish|deploy|release|migrate|install|add|apply)(?:\s|$)/;
const CHECK_COMMAND =
  /^(?!.*(?:[ :]-*fix| --write| --update| -u\b|(?<!\d)>))(?!(?:git|rm|mv|cp|mkdir|touch|chmod) )(?:\S+ ){0,4}(?:tests?|pytest|jest|vitest|tsc|typecheck|check|vet|\S*lint|clippy|mypy|doc)(?:[\s:]|$)/;
const QUOTED_STRING = /'[^']*'|"(?:[^"\\]|\\.)*"/g;
const FILE_REDIRECTION = /(?<![\d&])>\s*(?!&|\s|\/dev\/)/;
const COMMAND_PREFIX = /^(?:[({]\s*|(?:\w+=\S*|do|then|if|sudo|time|xargs)\s+)*/;
const MAX_PARSED_CHARS = 2000;

/** Returns the simple commands of `command` that are not read-only. */
function listSignificantCommands(command: string): string[] {
  const unquotedText = command.slice(0, MAX_PARSED_CHARS).replace(QUOTED_STRING, "''");
  return unquotedText
    .split(/&&|[|;\n]/)
    .map((subcommand) => subcommand.trim().replace(COMMAND_PREFIX, ""))
    .filter(
      (subcommand) =>
        subcommand !== "" &&
        !subcommand.startsWith("#") &&
        (FILE_REDIRECTION.test(subcommand) || !READ_ONLY_COMMAND.test(subcommand)),
    );
}

/** Returns false if `command` only reads, tests or lints. */
export function isStateChangingCommand(command: string): boolean {
  return listSignificantCommands(command).some(
    (subcommand) => HIGH_IMPACT_COMMAND.test(subcommand) || !CHECK_COMMAND.test(subcommand),
  );
}

/** Returns 0 if `command` is read-only, 2 if it commits, publishes or installs, and otherwise 1 (a build, a test). */
export function getCommandWeight(command: string): number {
  const significantCommands = listSignificantCommands(command);
  return significantCommands.some((subcommand) => HIGH_IMPACT_COMMAND.test(subcommand))
    ? 2
    : Math.min(1, significantCommands.length);
}
