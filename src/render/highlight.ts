/** Marks the query's matches in the text of hits. */
import type { TextRange } from "../query/snippet.ts";
import type { HitView, SessionView, TurnView } from "../sessions/result.ts";

/** Wraps each of the sorted `highlights` of `text` in guillemets. */
function insertMarkers(text: string, highlights: TextRange[] = []): string {
  let markedText = "";
  let copiedEnd = 0;
  for (const { start, end } of highlights) {
    markedText += `${text.slice(copiedEnd, start)}«${text.slice(start, end)}»`;
    copiedEnd = end;
  }
  return (markedText + text.slice(copiedEnd)).toWellFormed();
}

function markTurn({ highlights, ...turn }: TurnView): TurnView {
  return { ...turn, text: insertMarkers(turn.text, highlights) };
}

/** Returns `hit` with markers in its texts instead of `highlights`. */
export function markHit({ highlights, ...hit }: HitView): Omit<HitView, "highlights"> {
  return { ...hit, snippet: insertMarkers(hit.snippet, highlights), context: hit.context?.map(markTurn) };
}

/** Returns `session` as `--json` prints it. */
export function toJsonSession(session: SessionView): object {
  return { ...session, hits: session.hits.map((hit) => ({ ...markHit(hit), resolution: hit.resolution ?? null })) };
}
