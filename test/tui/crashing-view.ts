/** A program for exit.test.ts: a view whose frame after the first key throws. */
import { runScreen } from "../../src/tui/screen.ts";

let hasInput = false;
const view = {
  render() {
    if (hasInput) throw new Error("render failed");
    return ["press a key"];
  },
  handleInput() {
    hasInput = true;
  },
};
await runScreen(() => view).catch((error) => console.log(`caught: ${error.message}`));
