import type { SessionInfo } from "./session.ts";

/** Identifies a session among all harnesses. Tombstones and fallback refs are hashes of this exact string. */
export function getSessionKey(harness: string, { id, identity }: Pick<SessionInfo, "id" | "identity">): string {
  return `${harness}\0${id}\0${identity ?? ""}`;
}
