/** Finds an earlier failure with the same error, and its resolution. It is shown unrequested, so precision outweighs recall. */
import { maskSecrets } from "../core/secrets.ts";
import type { ErrorLine } from "../query/error-text.ts";
import { matchWholeMessage, selectOuterLines } from "../search/error-search.ts";
import { Searcher } from "../search/searcher.ts";
import { findResolvedCommand, readResolution } from "../sessions/resolutions.ts";
import type { ResolutionView } from "../sessions/result.ts";
import { resolveScope } from "../sessions/scope.ts";
import type { IndexContext } from "../store/context.ts";
import { TOOL_OUTPUT } from "../store/schema.ts";
import type { SessionRow } from "../store/sessions.ts";
import { SessionReader } from "../store/turns/session-reader.ts";
import { getErrorKey, listCauseLines, listOutputLines } from "./error-keys.ts";

/** Its texts are masked. */
export interface PastResolution {
  ref: string;
  /** The output of the earlier failure. */
  turn: number;
  time: number;
  command: string;
  errorText: string;
  /** The line of the new failure that has the same error. */
  currentErrorText: string;
  /** They identify the error and the resolution, neither of which a session is told about twice. */
  repeatKeys: string[];
  resolution: ResolutionView;
}

/** Each line costs an index lookup, and each candidate the decompression of a block. */
const MAX_LINES = 4;
const MAX_CANDIDATES_PER_LINE = 8;

function findResolutionOfLine(
  searcher: Searcher,
  rowsById: Map<number, SessionRow>,
  line: ErrorLine,
): PastResolution | undefined {
  const { store, docTables } = searcher;
  const docTable = docTables[TOOL_OUTPUT];
  const errorKey = getErrorKey(line);
  const docIds = [...(matchWholeMessage(searcher, line)?.docs[TOOL_OUTPUT] ?? [])];
  const candidates = docIds
    .sort((a, b) => docTable.getTime(b) - docTable.getTime(a) || b - a)
    .values()
    .flatMap((docId) => {
      const row = rowsById.get(docTable.getSessionId(docId)) as SessionRow;
      const turn = docTable.getTurnNumber(docId);
      const resolved = findResolvedCommand(store, row.id, turn);
      return resolved ? [{ row, turn, ...resolved }] : [];
    });
  for (const { row, turn, failedRun, successfulRun } of candidates.take(MAX_CANDIDATES_PER_LINE)) {
    const reader = new SessionReader(store, row.id, docTables);
    // The phrases may be spread over the output, so a single line must have them all.
    const pastLine = listCauseLines(maskSecrets(reader.getTurn(turn).text)).find(
      (cause) => getErrorKey(cause) === errorKey,
    );
    if (!pastLine) continue;
    // A line that a successful run prints too, such as the log of a test of error handling, is no cause.
    const successfulOutput = successfulRun.outputTurn ? maskSecrets(reader.getTurn(successfulRun.outputTurn).text) : "";
    if (listOutputLines(successfulOutput).some((otherLine) => getErrorKey(otherLine) === errorKey)) return undefined;
    const resolution = readResolution(store, row, turn, maskSecrets) as ResolutionView;
    const command = maskSecrets(reader.getTurn(failedRun.turn).text);
    return {
      ref: row.ref,
      turn,
      time: reader.getTime(turn),
      command,
      errorText: pastLine.text,
      currentErrorText: line.text,
      repeatKeys: [errorKey, `${row.ref}:${resolution.turn}`],
      resolution,
    };
  }
  return undefined;
}

/** Searches only the sessions of `rows`. `output` is that of the command that has just failed. */
export function findPastResolution(
  context: IndexContext,
  rows: SessionRow[],
  output: string,
): PastResolution | undefined {
  const rowsById = new Map(rows.map((row) => [row.id, row]));
  const scope = resolveScope(context, { roles: ["tool"], failed: true, includeSelf: true });
  const searcher = new Searcher(context.store, { ...scope, filter: { ids: [...rowsById.keys()] } });
  for (const line of selectOuterLines(listCauseLines(maskSecrets(output)), MAX_LINES)) {
    const result = findResolutionOfLine(searcher, rowsById, line);
    if (result) return result;
  }
  return undefined;
}
