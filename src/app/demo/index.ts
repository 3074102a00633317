/** `--demo`: a small fictional history in an in-memory index. */

import { join } from "node:path";
import type { Environment } from "../../core/environment.ts";
import { NO_EXCLUSIONS } from "../../core/exclusions.ts";
import { ingestSources } from "../../ingest/ingest-sources.ts";
import { UP_TO_DATE } from "../../ingest/refresh.ts";
import { ingestOfflineSource, withWriter } from "../../ingest/with-writer.ts";
import { openInMemoryStore } from "../../store/database.ts";
import { PARTITIONS } from "../../store/schema.ts";
import type { RefreshedIndex } from "../with-index.ts";
import { DEMO_SESSIONS } from "./history.ts";

const MINUTE_MS = 60_000;

export async function openDemoIndex(environment: Environment): Promise<RefreshedIndex> {
  const context = { store: openInMemoryStore(), environment, exclusions: NO_EXCLUSIONS };
  await withWriter(context, async (writer) => {
    for (const { harness, directory, daysAgo, turns, ...info } of DEMO_SESSIONS) {
      const startTime = Date.now() - daysAgo * 24 * 60 * MINUTE_MS;
      await ingestOfflineSource(writer, { harness, path: `demo/${info.id}.jsonl`, modifiedMs: startTime }, (sink) => {
        sink.selectSession({ ...info, project: join(environment.home.directory, directory) });
        for (const [index, [role, text, label, status]] of turns.entries()) {
          sink.addTurn({ role, text, label, status, command: status && {}, time: startTime + index * MINUTE_MS });
        }
      });
    }
  });
  await ingestSources(context, [], { partitions: PARTITIONS });
  return { ...context, isDemo: true, fileExists: () => true, refreshResult: UP_TO_DATE };
}
