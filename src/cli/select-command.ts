/** Chooses the command that the arguments ask for, and rejects any argument that it would ignore. */
import { looksLikeRef } from "../core/session-ref.ts";
import { UsageError } from "../lib/errors.ts";
import type { ParsedArguments } from "./args.ts";
import { COMMANDS, type CommandName, FILTERS } from "./command-table.ts";
import { type ActionName, addDashes, FLAGS, type FlagName } from "./flags/index.ts";

function hasQuery({ words, readsStdin, flags }: ParsedArguments): boolean {
  return words.length > 0 || readsStdin || flags.query !== undefined;
}

function findCommandName(args: ParsedArguments): CommandName {
  const { flags, spellingByFlag } = args;
  const [action, otherAction] = [...spellingByFlag.keys()].filter((name) => FLAGS[name].action) as ActionName[];
  if (action && otherAction) {
    throw new UsageError(`${addDashes(action)} and ${addDashes(otherAction)} cannot be combined`);
  }
  if (action) return action;
  if (hasQuery(args) || flags.sessions) return "search";
  if (flags.latest) return "open";
  return flags.reindex ? "maintain" : "search";
}

function listAcceptedFlags(commandName: CommandName, { flags }: ParsedArguments): FlagName[] {
  const acceptedFlags = [...COMMANDS[commandName].flags];
  if (commandName === "search") return acceptedFlags;
  acceptedFlags.push(commandName);
  if (FLAGS[commandName].acceptsLatest && !flags[commandName]) acceptedFlags.push("latest", ...FILTERS);
  // `--resume WORDS` passes its filters to the picker.
  else if (commandName === "resume" && !looksLikeRef(flags.resume)) acceptedFlags.push(...FILTERS);
  return acceptedFlags;
}

function formatIgnoredFlagMessage(commandName: CommandName, name: FlagName, spelling: string): string {
  if (commandName === "search") {
    const actions = Object.entries(COMMANDS).filter(([, { flags }]) => flags.includes(name));
    return `${spelling} has no effect on a search; it applies to ${actions.map(([each]) => addDashes(each)).join(", ")}`;
  }
  const action = addDashes(commandName);
  if (name === "demo") return `--demo writes nothing, so it cannot ${action}`;
  if (FLAGS[commandName].acceptsLatest && (name === "latest" || FILTERS.includes(name))) {
    return `${spelling} has no effect on ${action} with a REF; filters choose the session of ${action} --latest`;
  }
  const acceptedFlags = COMMANDS[commandName].flags.map(addDashes).join(", ");
  return `${spelling} has no effect on ${action}, which takes ${acceptedFlags ? `only ${acceptedFlags}` : "no other flag"}`;
}

function rejectQuery(action: ActionName, { flags }: ParsedArguments): never {
  const advice =
    action === "open" && flags.open
      ? `to search in one session, use --in ${flags.open}`
      : `to search for "${addDashes(action)}", put -- before it`;
  throw new UsageError(`${addDashes(action)} takes no query words; ${advice}`);
}

export function selectCommand(args: ParsedArguments): CommandName {
  // Help is appended to any command line that the user is unsure of.
  if (args.flags.help) return "help";
  if (args.flags.h) return "h";
  const commandName = findCommandName(args);
  if (commandName !== "search" && hasQuery(args) && !COMMANDS[commandName].acceptsWords) rejectQuery(commandName, args);
  const acceptedFlags = listAcceptedFlags(commandName, args);
  for (const [name, spelling] of args.spellingByFlag) {
    if (!acceptedFlags.includes(name)) throw new UsageError(formatIgnoredFlagMessage(commandName, name, spelling));
  }
  return commandName;
}
