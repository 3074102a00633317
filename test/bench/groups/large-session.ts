/** One session in one very large file. */
import { join } from "node:path";
import type { Bench } from "../bench.ts";
import { LARGE_SESSION_ID } from "../make-history.ts";
import { appendPrompt, linkTranscripts, listTranscripts } from "../transcripts.ts";
import { searchAfterEachPrompt } from "./growth.ts";

/** Far into the session, and within it however a tool numbers its turns. */
const OPENED_TURN_PER_MB = 50;

export async function measureLargeSession(bench: Bench): Promise<void> {
  const { sources, peers, largeSessionMegabytes } = bench.plan;
  const tools = bench.createTools("large-session", peers).filter((tool) => tool.index);
  const files = listTranscripts(sources.largeSession);
  linkTranscripts(
    sources.largeSession,
    tools.map(({ home }) => home),
    files,
  );

  await bench.measureRow("large session: index", () =>
    bench.compareTools(tools, (tool) => bench.createIndexingCase(tool)),
  );
  const value = `${LARGE_SESSION_ID}:${Math.ceil(largeSessionMegabytes * OPENED_TURN_PER_MB)}`;
  await bench.measureRow("large session: --open", () => bench.compareQuery(tools, { flag: "--open", value }));
  await bench.measureRow("large session: search after a turn", () =>
    searchAfterEachPrompt(bench, tools, ({ home }, text) => appendPrompt(join(home, files[0]?.path ?? ""), text)),
  );
}
