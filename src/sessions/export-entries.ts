/** Groups a session's turns for an export: a command or a file access goes with its output. */
import type { CallStatus } from "../core/turn.ts";
import type { CommandRow } from "../store/commands.ts";
import type { TurnView } from "./result.ts";

export interface MessageEntry {
  kind: "message";
  turn: TurnView;
}

export interface CallEntry {
  kind: "call";
  /** One `cmd` turn, or any number of `file` turns. */
  inputs: TurnView[];
  result?: TurnView;
  status?: CallStatus;
}

export type ExportEntry = MessageEntry | CallEntry;

/** Bounds an entry's memory where a harness records file accesses without results. */
const MAX_FILES_PER_CALL = 64;

export function listEntryTurns(entry: ExportEntry): TurnView[] {
  return entry.kind === "message" ? [entry.turn] : [...entry.inputs, ...(entry.result ? [entry.result] : [])];
}

export async function* groupTurns(turns: AsyncIterable<TurnView>, commands: CommandRow[]): AsyncGenerator<ExportEntry> {
  const commandsByTurn = new Map(commands.map((command) => [command.turn, command]));
  const continuesCall = ({ inputs }: CallEntry, { role, turn, label }: TurnView): boolean => {
    const [firstInput] = inputs as [TurnView];
    if (firstInput.role === "cmd") return commandsByTurn.get(firstInput.turn)?.outputTurn === turn;
    if (role === "file") return label === firstInput.label && inputs.length < MAX_FILES_PER_CALL;
    return role === "tool" && label?.includes(firstInput.text) === true;
  };

  let openCall: CallEntry | undefined;
  for await (const turn of turns) {
    if (openCall && !continuesCall(openCall, turn)) {
      yield openCall;
      openCall = undefined;
    }
    if (turn.role === "tool") {
      yield { kind: "call", inputs: [], ...openCall, result: turn, status: openCall?.status ?? turn.status };
      openCall = undefined;
    } else if (turn.role === "cmd" || turn.role === "file") {
      openCall ??= { kind: "call", inputs: [], status: commandsByTurn.get(turn.turn)?.status ?? undefined };
      openCall.inputs.push(turn);
    } else yield { kind: "message", turn };
  }
  if (openCall) yield openCall;
}
