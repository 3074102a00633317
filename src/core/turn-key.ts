/** Returns a hash from 1 to 2^52, which a number and a SQLite integer both hold exactly. */
export function computeHash52(data: string | Uint8Array, seed = 0): number {
  return Number(Bun.hash.xxHash3(data, BigInt(seed)) >> 12n) + 1;
}

/** Returns the key of the turn with the native ID `turnId`. Only such keys are positive. */
export function getNativeKey(turnId: string): number {
  return computeHash52(turnId);
}
