/** The minimum cost of an up-to-date result: start, stat every transcript, run one query. `baseline INDEX WORDS DIRECTORY…` */
import { Database } from "bun:sqlite";
import { readdirSync, statSync } from "node:fs";
import { CONVERSATION, PARTITION_NAMES } from "../../src/store/schema.ts";

function sumFileSizes(directory: string): number {
  let bytes = 0;
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    const path = `${directory}/${entry.name}`;
    if (entry.isDirectory()) bytes += sumFileSizes(path);
    else if (entry.name.endsWith(".jsonl")) bytes += statSync(path).size;
  }
  return bytes;
}

const [indexPath, words = "", ...directories] = process.argv.slice(2);
const bytes = directories.reduce((sum, directory) => sum + sumFileSizes(directory), 0);
const table = `${PARTITION_NAMES[CONVERSATION]}_fts`;
const rows = new Database(indexPath, { readonly: true })
  .query(`SELECT rowid FROM ${table} WHERE ${table} MATCH ? LIMIT 20`)
  .all(words.replace(/\S+/g, '"$&"*'));
console.log(`${rows.length} hits in ${bytes} bytes`);
