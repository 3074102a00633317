/** A seeded generator, so that a failing case is reproducible. */
export function createSeededRandom(seed: number) {
  let drawCount = 0;
  const nextInt = (limit: number) => Bun.hash.xxHash32(String(drawCount++), seed) % limit;
  const pick = <Item>(items: readonly Item[]) => items[nextInt(items.length)] as Item;
  return { nextInt, pick };
}
