import { DiscoveryCache } from "../ingest/discovery-cache.ts";
import { ConnectionCache } from "../store/connection-cache.ts";
import type { RefreshPolicy } from "./context.ts";

/** What a long-lived front end adds to its refresh policy, so that a request costs little if nothing has changed. */
export function createServerCaches(): Required<Pick<RefreshPolicy, "discoveryCache" | "connectionCache">> {
  return { discoveryCache: new DiscoveryCache(), connectionCache: new ConnectionCache() };
}
