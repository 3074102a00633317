import { expect, test } from "bun:test";
import { openInMemoryStore } from "../../src/store/database.ts";
import { packDocAddress, TurnTable, unpackDocId, unpackPartition } from "../../src/store/turns/turn-table.ts";

const SESSION_ID = 7;
/** Spans three pages. */
const TURN_COUNT = 2500;

/** Alternates native and text keys, each too large for 32 bits. */
const getTestKey = (turn) => (turn % 2 ? 1 : -1) * (2 ** 51 + turn);

function createStoreWithTurns() {
  const store = openInMemoryStore();
  const table = new TurnTable(store, SESSION_ID, 0);
  for (let turn = 1; turn <= TURN_COUNT; turn++)
    table.setTurn(turn, getTestKey(turn), 3 * turn, packDocAddress(1, turn));
  table.save();
  return store;
}

test("saved entries are read back, and found by key both by scanning and through the map", () => {
  using store = createStoreWithTurns();
  const table = new TurnTable(store, SESSION_ID, TURN_COUNT);
  for (let turn = TURN_COUNT; turn >= 1; turn -= 17) {
    const address = table.getDocAddress(turn);
    expect([table.findTurn(getTestKey(turn)), table.getKey(turn), table.getContentHash(turn)]).toEqual([
      turn,
      getTestKey(turn),
      3 * turn,
    ]);
    expect([unpackPartition(address), unpackDocId(address)]).toEqual([1, turn]);
  }
  expect(table.findTurn(5)).toBeUndefined();
});

test("the unused capacity of a page matches no key", () => {
  using store = openInMemoryStore();
  const table = new TurnTable(store, SESSION_ID, 0);
  table.setTurn(1, 9, 9, 0);
  expect(table.findTurn(0)).toBeUndefined();
});

test.each([
  ["has changed bytes", "UPDATE turn_tables SET data = zeroblob(length(data))", "does not match its checksum"],
  ["is truncated", "UPDATE turn_tables SET data = substr(data, 1, 16)", "has 16 bytes, expected 16384"],
  ["is missing", "DELETE FROM turn_tables", "has 0 bytes, expected 16384"],
])("a page that %s throws a corruption error", (_, sql, message) => {
  using store = createStoreWithTurns();
  store.run(sql);
  const readKey = () => new TurnTable(store, SESSION_ID, TURN_COUNT).getKey(1);
  expect(readKey).toThrow(
    expect.objectContaining({ code: "SQLITE_CORRUPT", message: expect.stringContaining(message) }),
  );
});
