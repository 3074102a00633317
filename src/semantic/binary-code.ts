/**
 * A binary code is a passage's ID (uint32), its role code (1 byte) and one sign bit per dimension. A search scans the
 * codes, which are an eighth of the size of the vectors, and reads only the best candidates' vectors.
 */
import type { StoredPassage } from "../store/vectors.ts";

const ROLE_OFFSET = 4;
const SIGNS_OFFSET = 5;
/** Scores are integers from 1 to about this value, so a histogram replaces a sort. 0 marks an unselected role. */
const MAX_SCORE = 4096;
const BYTE_VALUES = 256;

const getCodeBytes = (dimensions: number): number => SIGNS_OFFSET + Math.ceil(dimensions / 8);

export function buildBinaryCode({ id, roleCode, vector }: Pick<StoredPassage, "id" | "roleCode" | "vector">): Buffer {
  const code = Buffer.alloc(getCodeBytes(vector.length));
  code.writeUInt32LE(id);
  code[ROLE_OFFSET] = roleCode;
  for (let index = 0; index < vector.length; index++) {
    if ((vector[index] as number) > 0) (code[SIGNS_OFFSET + (index >> 3)] as number) |= 1 << (index & 7);
  }
  return code;
}

/** For each byte of signs and each value of that byte: the summed magnitude of the query's components that agree. */
function buildLookupTable(query: Float32Array): Uint16Array {
  const scale = MAX_SCORE / query.reduce((sum, value) => sum + Math.abs(value), Number.EPSILON);
  const byteCount = Math.ceil(query.length / 8);
  const table = new Uint16Array(BYTE_VALUES * byteCount);
  for (let byteIndex = 0; byteIndex < byteCount; byteIndex++) {
    const row = table.subarray(BYTE_VALUES * byteIndex);
    const weights = Array.from(query.subarray(8 * byteIndex, 8 * byteIndex + 8), (value) => Math.trunc(value * scale));
    row[0] = weights.reduce((sum, weight) => sum + Math.max(0, -weight), 0);
    for (const [bit, weight] of weights.entries()) {
      for (let lowBits = 0; lowBits < 1 << bit; lowBits++)
        row[(1 << bit) + lowBits] = (row[lowBits] as number) + weight;
    }
  }
  return table;
}

function scoreCodes(codes: Uint8Array, query: Float32Array, roleMask: number): Uint16Array {
  const table = buildLookupTable(query);
  const codeBytes = getCodeBytes(query.length);
  const scores = new Uint16Array(codes.length / codeBytes);
  for (let index = 0, start = 0; index < scores.length; index++, start += codeBytes) {
    if (!((roleMask >> (codes[start + ROLE_OFFSET] as number)) & 1)) continue;
    let score = 1;
    for (let offset = SIGNS_OFFSET, rowStart = 0; offset < codeBytes; offset++, rowStart += BYTE_VALUES) {
      score += table[rowStart + (codes[start + offset] as number)] as number;
    }
    scores[index] = score;
  }
  return scores;
}

/** Yields the IDs of the passages with a role in `roleMask`, most similar first, in batches that double in size. */
export function* scanCandidates(
  codes: Uint8Array,
  query: Float32Array,
  roleMask: number,
  firstBatchSize: number,
): Generator<number[]> {
  const scores = scoreCodes(codes, query, roleMask);
  const histogram = new Uint32Array(MAX_SCORE + 2);
  for (let index = 0; index < scores.length; index++) (histogram[scores[index] as number] as number)++;
  const codeBytes = getCodeBytes(query.length);
  const view = new DataView(codes.buffer, codes.byteOffset, codes.length);
  for (let minScore = histogram.length, batchSize = firstBatchSize; minScore > 1; batchSize *= 2) {
    const previousMinScore = minScore;
    for (let count = 0; minScore > 1 && count < batchSize; ) count += histogram[--minScore] as number;
    const ids: number[] = [];
    for (let index = 0; index < scores.length; index++) {
      const score = scores[index] as number;
      if (score >= minScore && score < previousMinScore) ids.push(view.getUint32(index * codeBytes, true));
    }
    yield ids;
  }
}

/** Returns the IDs of up to `sampleSize` evenly spaced passages. */
export function sampleIds(codes: Uint8Array, dimensions: number, sampleSize: number): number[] {
  const codeBytes = getCodeBytes(dimensions);
  const codeCount = codes.length / codeBytes;
  const length = Math.min(sampleSize, codeCount);
  const view = new DataView(codes.buffer, codes.byteOffset, codes.length);
  return Array.from({ length }, (_, index) =>
    view.getUint32(Math.floor((index * codeCount) / length) * codeBytes, true),
  );
}
