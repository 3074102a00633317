/** A history kept in one large SQLite database. */
import { cpSync } from "node:fs";
import type { Bench } from "../bench.ts";
import { appendMessage } from "../make-opencode.ts";
import { searchAfterEachPrompt } from "./growth.ts";

export async function measureOpencode(bench: Bench): Promise<void> {
  const { sources, peers } = bench.plan;
  const tools = bench.createTools("opencode", peers).filter((tool) => tool.index);
  // Copies, since SQLite finds a database's log by its path, which hard links would not share.
  for (const { home } of tools) cpSync(sources.opencode, home, { recursive: true });

  await bench.measureRow("opencode: index", () => bench.compareTools(tools, (tool) => bench.createIndexingCase(tool)));
  await bench.measureRow("opencode: search after no change", () =>
    bench.compareQuery(tools, { query: "migration cache" }),
  );
  await bench.measureRow("opencode: search after a message", () =>
    searchAfterEachPrompt(bench, tools, ({ home }, text) => appendMessage(home, text)),
  );
}
