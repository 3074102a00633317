/** Vector arithmetic, and the stored form of one byte per dimension. */
import type { Embedding } from "./embedder.ts";

const INT8_MAX = 127;

/** Scales `vector` to unit length in place. Returns undefined if it is zero or not finite. */
export function normalizeVector(vector: Float32Array): Embedding {
  const norm = Math.sqrt(vector.reduce((sum, value) => sum + value * value, 0));
  if (!(norm > 0 && norm < Infinity)) return undefined;
  for (let index = 0; index < vector.length; index++) (vector[index] as number) /= norm;
  return vector;
}

/** Keeps the direction only: cosine similarity does not depend on the scale. */
export function quantizeVector(vector: Float32Array): Int8Array {
  const maxMagnitude = vector.reduce((max, value) => Math.max(max, Math.abs(value)), 0);
  return Int8Array.from(vector, (value) => Math.round((INT8_MAX * value) / maxMagnitude));
}

/** Adds `vector`, scaled to the length `weight`, to `sum`. */
export function addWeightedVector(sum: Float32Array, vector: Int8Array, weight: number): void {
  const factor = weight / Math.sqrt(vector.reduce((total, value) => total + value * value, 0));
  for (let index = 0; index < sum.length; index++) (sum[index] as number) += factor * (vector[index] as number);
}

export function computeCosineSimilarity(unitVector: Float32Array, vector: Int8Array): number {
  let dotProduct = 0;
  let squaredNorm = 0;
  for (let index = 0; index < vector.length; index++) {
    const value = vector[index] as number;
    dotProduct += value * (unitVector[index] as number);
    squaredNorm += value * value;
  }
  return squaredNorm > 0 ? dotProduct / Math.sqrt(squaredNorm) : 0;
}
