import { expect, test } from "bun:test";
import { getCommandWeight } from "../../src/sessions/command-weight.ts";

test.each([
  ["cd app && git diff | head -20", 0],
  ["grep -rn 'a|b; deploy' src 2>/dev/null", 0],
  ["sed -n 1,40p a.ts", 0],
  ["sed -i s/a/b/ a.ts", 1],
  ["echo 1 > flag", 1],
  ["CI=1 npm test 2>&1 | tail", 1],
  ["git add a.ts", 1],
  ["git add . && git commit -m x", 2],
  ["npm run db:migrate", 2],
])("the command %s has weight %d", (command, weight) => {
  expect(getCommandWeight(command)).toBe(weight);
});
