/** Masks credentials. Call it before any truncation: a partial key no longer matches its pattern. */
import { maskNamedValues } from "./masking/named-values.ts";
import { maskByPattern } from "./masking/patterns.ts";

export type Mask = (text: string) => string;

/** Runs in linear time: each pattern either consumes the run of characters that it scans, or bounds its length. */
export function maskSecrets(text: string): string {
  return maskNamedValues(maskByPattern(text));
}

export function createMask(reveal: boolean | undefined): Mask {
  return reveal ? (text) => text : maskSecrets;
}
