import { version } from "../../../package.json";
import { EXIT } from "../context.ts";
import { printLines } from "../terminal.ts";

export async function runCommand(): Promise<number> {
  printLines(`hark ${version}`);
  return EXIT.ok;
}
