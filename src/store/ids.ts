/** The integer IDs of the index. A plain number is assignable to each, but one kind is not assignable to another. */
type Id<Kind extends string> = number & { readonly idKind?: Kind };

/** The row ID in `sessions`. It changes when the index is rebuilt; a ref does not. */
export type SessionId = Id<"session">;
/** A turn's position in its session, from 1. It never changes. */
export type TurnNumber = Id<"turn">;
/** A doc's position in its partition, from 0. It is also the doc's FTS5 row ID. */
export type DocId = Id<"doc">;
/** A doc ID and its partition in one uint32. */
export type DocAddress = Id<"docAddress">;
