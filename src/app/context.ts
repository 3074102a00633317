import type { Environment } from "../core/environment.ts";
import type { Notice } from "../core/notice.ts";
import type { RefreshOptions } from "../ingest/refresh.ts";
import type { ConnectionCache } from "../store/connection-cache.ts";

/** How much indexing a front end allows before it gets an answer. */
export interface RefreshPolicy
  extends Pick<RefreshOptions, "budgetMs" | "lockTimeoutMs" | "reindex" | "discoveryCache"> {
  /** Index every role, not only those that the request reads. */
  includesAllRoles?: boolean;
  connectionCache?: ConnectionCache;
}

/** The first parameter of every use case: what a front end decides once for all of its requests. */
export interface AppContext {
  environment: Environment;
  /** "none" uses the index as it stands. */
  refreshPolicy: RefreshPolicy | "none";
  /** Use the built-in history instead of the user's, and write nothing. */
  isDemo?: boolean;
  progress?: RefreshOptions["progress"];
  /** Called when the refresh has ended, so that a progress display can be removed. */
  onRefreshed?(): void;
}

/** Part of the result of every use case that reads the index. */
export interface IndexFreshness {
  /** False if some transcripts are not indexed yet. */
  complete: boolean;
  notes: Notice[];
}
