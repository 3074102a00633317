import type { Environment } from "../core/environment.ts";
import type { Exclusions } from "../core/exclusions.ts";
import type { Store } from "./database.ts";

/** What every reading of the index needs. */
export interface IndexContext {
  store: Store;
  environment: Environment;
  /** Replaces the user's tombstones and exclude rules. */
  exclusions?: Exclusions;
  /** Replaces the check whether a transcript is on disk. */
  fileExists?: (path: string) => boolean;
}
