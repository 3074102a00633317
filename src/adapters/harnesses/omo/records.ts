import { asText, readOptionalJson } from "../../../lib/json.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import type { Source } from "../../types.ts";
import { createPiFormat } from "../pi/records.ts";
import { findTaskRecordPath } from "./tasks.ts";

function findParentId(source: Source): string | undefined {
  const taskRecordPath = findTaskRecordPath(source);
  return taskRecordPath && asText(readOptionalJson(taskRecordPath).parent_session_id);
}

export const readSession = createJsonlReader(createPiFormat({ findParentId }));
