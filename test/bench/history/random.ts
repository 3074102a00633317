/** A seeded random generator. The order of calls determines a history's bytes, so reordering calls changes what a seed means. */
const POOL_BYTES = 6 << 20;

export class Random {
  private state: number;
  private readonly base64Pool: string;

  constructor(seed: number) {
    this.state = seed >>> 0;
    this.base64Pool = Buffer.from(Uint8Array.from({ length: POOL_BYTES }, () => this.nextInt(256))).toString("base64");
  }

  /** Mulberry32. */
  nextFloat(): number {
    this.state = (this.state + 0x6d2b79f5) >>> 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), 1 | this.state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  nextBoolean(probability: number): boolean {
    return this.nextFloat() < probability;
  }

  nextInt(limit: number): number {
    return Math.floor(this.nextFloat() * limit);
  }

  pickItem<Item>(items: readonly Item[]): Item {
    return items[this.nextInt(items.length)] as Item;
  }

  nextLogNormal(median: number, sigma: number, max: number): number {
    const gauss = Math.sqrt(-2 * Math.log(1 - this.nextFloat())) * Math.cos(2 * Math.PI * this.nextFloat());
    return Math.min(max, Math.ceil(median * Math.exp(sigma * gauss)));
  }

  nextHex(length: number): string {
    return Array.from({ length }, () => this.nextInt(16).toString(16)).join("");
  }

  nextUuid(): string {
    return `${this.nextHex(8)}-${this.nextHex(4)}-4${this.nextHex(3)}-a${this.nextHex(3)}-${this.nextHex(12)}`;
  }

  /** A placeholder for images, signatures and encrypted reasoning. */
  nextBase64(length: number): string {
    const start = this.nextInt(this.base64Pool.length - length);
    return this.base64Pool.slice(start, start + length);
  }
}
