/** Reads a conversation's logs. */

import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { JsonObject } from "../../../lib/json.ts";
import { formatCount } from "../../../lib/text.ts";
import { forEachJsonlRecord } from "../../readers/jsonl.ts";
import type { ReadRequest, Sink, Source } from "../../types.ts";
import { COMPACT_LOG, FULL_LOG, listChunks } from "./paths.ts";
import { decodeCompactStep, findCommandDirectory, parseSteps } from "./steps.ts";
import { readConversationSummary } from "./summaries.ts";

const getConversationDirectory = (logPath: string): string => resolve(logPath, "..", "..", "..");

/** Merges the logs by `step_index`. The compact log is read first, so that a full copy of a step replaces it. */
async function readSteps(source: Source, sink: Sink): Promise<JsonObject[]> {
  const [compactLog, fullLog] = [join(dirname(source.path), COMPACT_LOG), join(dirname(source.path), FULL_LOG)];
  const stepsByIndex = new Map<number, JsonObject>();
  for (const path of [compactLog, ...listChunks(source), fullLog].filter((logPath) => existsSync(logPath))) {
    let lineIndex = 0;
    await forEachJsonlRecord(path, sink, (step) => {
      const stepIndex = typeof step.step_index === "number" ? step.step_index : lineIndex;
      stepsByIndex.set(stepIndex, path === compactLog ? decodeCompactStep(step) : step);
      lineIndex++;
    });
  }
  return [...stepsByIndex].sort(([first], [second]) => first - second).map(([, step]) => step);
}

export async function readSource({ source }: ReadRequest, sink: Sink): Promise<void> {
  const steps = await readSteps(source, sink);
  if (steps.length === 0) return;
  if (!steps.some(({ type }) => type === "USER_INPUT" || type === "PLANNER_RESPONSE"))
    sink.reportProblem(`unknown format: no message found in ${formatCount(steps.length, "record")}`);
  const directory = getConversationDirectory(source.path);
  const id = basename(directory);
  const { title, project } = readConversationSummary(dirname(dirname(directory)), id);
  sink.selectSession({ id, title, project: project ?? findCommandDirectory(steps) });
  parseSteps(steps, sink);
}
