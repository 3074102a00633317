/** Completion scripts for each shell, made from the flag table. */
import { FLAGS, listFlagNames, listFlagSpellings, listHarnessFlags } from "./flags/index.ts";

interface Completion {
  spellings: string[];
  help: string;
  /** The name of the value that must follow, if one must. */
  value?: string;
  choices: readonly string[];
  /** Takes several choices, joined by commas. */
  isList: boolean;
  isPath: boolean;
  isRepeatable: boolean;
}

function listCompletions(): Completion[] {
  const flags = listFlagNames().map((name): Completion => {
    const { help, value, choices = [], repeatSeparator } = FLAGS[name];
    const spellings = listFlagSpellings(name);
    return {
      spellings,
      help,
      value,
      choices,
      isList: repeatSeparator === ",",
      isPath: value?.startsWith("PATH") === true,
      isRepeatable: !!repeatSeparator,
    };
  });
  const harnesses = listHarnessFlags().map((flag): Completion => {
    const help = `Only ${flag.slice(2)} sessions`;
    return { spellings: [flag], help, choices: [], isList: false, isPath: false, isRepeatable: false };
  });
  return [...flags, ...harnesses];
}

function renderBashCase({ spellings, value, choices, isList, isPath }: Completion): string[] {
  const renderArm = (body: string): string[] => [`    ${spellings.join("|")}) ${body} ;;`];
  const words = `-W "${choices.join(" ")}"`;
  if (isPath) return renderArm(`compopt -o filenames 2>/dev/null; IFS=$'\\n'; COMPREPLY=($(compgen -f -- "$word"))`);
  if (isList) return renderArm(`COMPREPLY=($(compgen -P "\${word%"$item"}" ${words} -- "$item"))`);
  if (choices.length > 0) return renderArm(`COMPREPLY=($(compgen ${words} -- "$word"))`);
  return value ? renderArm("") : [];
}

/** Uses nothing newer than bash 3.2, which macOS ships, and does not need the bash-completion package. */
function renderBashScript(completions: Completion[]): string {
  return `_hark() {
  local word=\${COMP_WORDS[COMP_CWORD]} flag=\${COMP_WORDS[COMP_CWORD-1]} IFS=$' \\t\\n'
  COMPREPLY=()
  [[ " \${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]] && return
  # bash splits --flag=value into three words.
  [[ $word == = ]] && word=
  [[ $flag == = ]] && flag=\${COMP_WORDS[COMP_CWORD-2]}
  local item=\${word##*,}
  case $flag in
${completions.flatMap(renderBashCase).join("\n")}
    *) [[ $word == -* ]] && COMPREPLY=($(compgen -W "${completions.flatMap(({ spellings }) => spellings).join(" ")}" -- "$word")) ;;
  esac
  return 0
}
complete -F _hark hark`;
}

function renderZshSpecs({ spellings, help, value, choices, isList, isPath, isRepeatable }: Completion): string[] {
  const escapeText = (text: string): string => text.replace(/[[\]:\\]/g, "\\$&");
  let action = choices.length > 0 ? `(${choices.join(" ")})` : " ";
  if (isList) action = `_values -s , value ${choices.join(" ")}`;
  if (isPath) action = "_files";
  const optionalValue = choices.length > 0 ? `::value:${action}` : "";
  return spellings.map((spelling) => {
    const valueSeparator = spelling.startsWith("--") ? "=" : "+";
    const optionSpec = `${isRepeatable ? "*" : ""}${spelling}${value ? valueSeparator : ""}[${escapeText(help)}]`;
    const spec = optionSpec + (value ? `:${escapeText(value)}:${action}` : optionalValue);
    return `'${spec.replaceAll("'", "'\\''")}'`;
  });
}

function renderZshScript(completions: Completion[]): string {
  return `#compdef hark

_hark() {
  _arguments -S \\
    ${completions.flatMap(renderZshSpecs).join(" \\\n    ")} \\
    '*:query:()'
}

# Works both as a file on $fpath and when sourced.
if [[ $funcstack[1] == _hark ]]; then _hark "$@"; else compdef _hark hark; fi`;
}

function renderFishLines({ spellings, help, value, choices, isList, isPath }: Completion): string[] {
  const quoteText = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;
  const names = spellings.map((flag) => (flag.startsWith("--") ? `-l ${flag.slice(2)}` : `-s ${flag.slice(1)}`));
  const candidates = isList ? `(__hark_list ${choices.join(" ")})` : choices.join(" ");
  const line = `complete -c hark ${names.join(" ")} -d ${quoteText(help)}`;
  if (isPath) return [`${line} -r -F`];
  if (value) return [choices.length > 0 ? `${line} -x -a ${quoteText(candidates)}` : `${line} -x`];
  if (choices.length === 0) return [line];
  return [
    line,
    `complete -c hark -n 'contains -- (commandline -poc)[-1] ${spellings.join(" ")}' -a ${quoteText(candidates)}`,
  ];
}

function renderFishScript(completions: Completion[]): string {
  return `function __hark_list
    set -l chosen (commandline -ct | string replace -r -- '^--[^=]*=' '' | string replace -r -- '[^,]*$' '')
    printf '%s\\n' "$chosen"$argv
end

complete -c hark -f
${completions.flatMap(renderFishLines).join("\n")}`;
}

const SCRIPT_RENDERERS = { bash: renderBashScript, zsh: renderZshScript, fish: renderFishScript };

export type Shell = keyof typeof SCRIPT_RENDERERS;

export const renderCompletionScript = (shell: Shell): string => SCRIPT_RENDERERS[shell](listCompletions());
