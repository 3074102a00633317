import type { CommandContext } from "../context.ts";

/** `bin/hark.ts` runs a hook without loading the command line, unless `--hook` is written in another form. */
export async function runCommand({ flags }: CommandContext): Promise<number> {
  return (await import("../../hooks/main.ts")).runHook(flags.hook);
}
