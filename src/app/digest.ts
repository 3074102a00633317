/** Reports what was done in a time range. */
import { buildDigest, type Digest, type DigestRequest } from "../analysis/digest.ts";
import type { AppContext, IndexFreshness } from "./context.ts";
import { withSnapshotReport } from "./report.ts";

export type DigestResult = Digest & IndexFreshness;

export function getDigest(context: AppContext, request: DigestRequest): Promise<DigestResult> {
  return withSnapshotReport(context, request.filters, (index) => buildDigest(index, request));
}
