/** Sets of docs. One can contain a million IDs, so they are typed arrays, and each operation is a single pass. */
import { CONVERSATION, type Partition, TOOL_OUTPUT } from "../store/schema.ts";

/** Doc IDs in ascending order, indexed by partition. */
export type PostingLists = [Uint32Array, Uint32Array];

export const EMPTY_POSTING_LIST = new Uint32Array(0);
export const EMPTY_POSTING_LISTS: PostingLists = [EMPTY_POSTING_LIST, EMPTY_POSTING_LIST];

export function countDocs(lists: PostingLists): number {
  return lists[CONVERSATION].length + lists[TOOL_OUTPUT].length;
}

export function mapPartitions(getList: (partition: Partition) => Uint32Array): PostingLists {
  return [getList(CONVERSATION), getList(TOOL_OUTPUT)];
}

/** Returns the IDs of `list` whose membership in `otherList` equals `expectedMembership`. */
function filterByMembership(list: Uint32Array, otherList: Uint32Array, expectedMembership: boolean): Uint32Array {
  const result = new Uint32Array(list.length);
  let resultCount = 0;
  for (let index = 0, otherIndex = 0; index < list.length; index++) {
    const docId = list[index] as number;
    while (otherIndex < otherList.length && (otherList[otherIndex] as number) < docId) otherIndex++;
    const isMember = otherIndex < otherList.length && otherList[otherIndex] === docId;
    if (isMember === expectedMembership) result[resultCount++] = docId;
  }
  return result.subarray(0, resultCount);
}

export function intersectLists(a: PostingLists, b: PostingLists): PostingLists {
  return mapPartitions((partition) => filterByMembership(a[partition], b[partition], true));
}

export function subtractLists(a: PostingLists, b: PostingLists): PostingLists {
  return mapPartitions((partition) => filterByMembership(a[partition], b[partition], false));
}

/** Returns the union of `operands`. */
export function mergeLists(operands: PostingLists[]): PostingLists {
  return mapPartitions((partition) => {
    const lists = operands.map((operand) => operand[partition]);
    const isPresent = new Uint8Array(Math.max(-1, ...lists.map((list) => list.at(-1) ?? -1)) + 1);
    for (const list of lists) {
      for (let index = 0; index < list.length; index++) isPresent[list[index] as number] = 1;
    }
    const result = new Uint32Array(isPresent.length);
    let resultCount = 0;
    for (let docId = 0; docId < isPresent.length; docId++) {
      if (isPresent[docId]) result[resultCount++] = docId;
    }
    return result.subarray(0, resultCount);
  });
}
