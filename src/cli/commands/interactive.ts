/** `-i`, and bare `hark` at a person's terminal. */
import { type CommandContext, EXIT } from "../context.ts";
import { pickSession } from "../pick-session.ts";

export async function runCommand(context: CommandContext): Promise<number> {
  const choice = await pickSession(context, context.words);
  return choice ? (await import("./resume.ts")).resumeChoice(context, choice) : EXIT.ok;
}
