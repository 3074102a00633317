/** Shares a character budget between the sections of a recap. Nothing is cut while everything fits. */
import { truncateText } from "../lib/text.ts";
import type { TurnView } from "./result.ts";

export interface Section<Item extends object> {
  /** In descending order of priority. */
  items: Item[];
  /** Includes the items that were not read, since they could not have fitted. */
  totalCount: number;
  /** Its share of the budget, relative to the other sections that need more than theirs. */
  weight: number;
}

/** Rather than cut turns shorter than this, a section omits some. */
const MIN_TURN_CHARS = 240;
/** A turn's number and role. */
const TURN_PREFIX_CHARS = 20;
/** A reply ends with its conclusion or its question, so this much of a cut one comes from its end. */
const REPLY_TAIL_FRACTION = 0.35;

const isTurn = (item: object): item is TurnView => "text" in item;

function estimateChars(item: object, maxTurnChars: number): number {
  return isTurn(item)
    ? TURN_PREFIX_CHARS + Math.min(item.text.length, maxTurnChars)
    : Object.values(item).join(" ").length;
}

function sumChars(items: object[], maxTurnChars: number): number {
  return items.reduce<number>((sum, item) => sum + estimateChars(item, maxTurnChars), 0);
}

/** Returns the leading `items` that fit in `budgetChars` at their shortest, and at least one. The rest are not consumed. */
export function takeWithinBudget<Item extends object>(items: Iterable<Item>, budgetChars: number): Item[] {
  const selectedItems: Item[] = [];
  let remainingChars = budgetChars;
  for (const item of items) {
    remainingChars -= estimateChars(item, MIN_TURN_CHARS);
    if (remainingChars < 0 && selectedItems.length > 0) break;
    selectedItems.push(item);
  }
  return selectedItems;
}

function truncateTurn<Item extends object>(item: Item, maxChars: number): Item {
  if (!isTurn(item) || item.text.length <= maxChars) return item;
  const tailChars = item.role === "assistant" && !item.cut ? Math.floor(REPLY_TAIL_FRACTION * maxChars) : 0;
  const tail =
    tailChars > 0
      ? item.text
          .slice(-tailChars)
          .replace(/^\S{0,40}/, "")
          .toWellFormed()
      : "";
  const text = truncateText(item.text, maxChars - tailChars) + tail;
  return { ...item, text, cut: (item.cut ?? 0) + Math.max(1, item.text.length - text.length) };
}

/** Cuts the longest turns first, all to the same length. */
function fitItems<Item extends object>(items: Item[], budgetChars: number): Item[] {
  const selectedItems = takeWithinBudget(items, budgetChars);
  if (sumChars(selectedItems, Infinity) <= budgetChars) return selectedItems;
  let maxChars = MIN_TURN_CHARS;
  for (let step = 2 ** Math.floor(Math.log2(Math.max(1, budgetChars))); step >= 1; step /= 2) {
    if (sumChars(selectedItems, maxChars + step) <= budgetChars) maxChars += step;
  }
  return selectedItems.map((item) => truncateTurn(item, maxChars));
}

/** Returns each section's items that fit. What one section does not need goes to the others. */
export function fitSections<Sections extends Record<string, Section<object>>>(
  sections: Sections,
  budgetChars: number,
): { [Name in keyof Sections]: Sections[Name]["items"] } {
  const demands = Object.entries(sections)
    .map(([name, { items, weight }]) => ({ name, items, weight, demand: sumChars(items, Infinity) / weight }))
    .sort((a, b) => a.demand - b.demand);
  let remainingChars = budgetChars;
  let remainingWeight = demands.reduce((sum, { weight }) => sum + weight, 0);
  const itemsByName: Record<string, object[]> = {};
  for (const { name, items, weight } of demands) {
    const fittedItems = fitItems(items, (remainingChars * weight) / remainingWeight);
    itemsByName[name] = fittedItems;
    remainingChars -= sumChars(fittedItems, Infinity);
    remainingWeight -= weight;
  }
  return itemsByName as { [Name in keyof Sections]: Sections[Name]["items"] };
}
