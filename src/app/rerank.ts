/** Decides whether a search also uses vectors. `semantic` is imported only if it does. */

import { existsSync } from "node:fs";
import { createNotice } from "../core/notice.ts";
import type { Reranker, SearchRequest } from "../search/search.ts";
import type { RefreshedIndex } from "./with-index.ts";

export function createReranker(context: RefreshedIndex, { semantic }: SearchRequest): Reranker {
  return async (input) => {
    const { matches, ranking } = input;
    const usesVectors = semantic ?? (matches.query.isSentence && existsSync(context.environment.vectorsPath));
    if (!usesVectors) return undefined;
    // The user's vectors belong to another index.
    if (context.isDemo) return { ranking, notes: semantic ? [createNotice("semantic.noVectorsInDemo", {})] : [] };
    const { searchHybrid } = await import("../semantic/hybrid.ts");
    return searchHybrid(context, input, semantic === true);
  };
}
