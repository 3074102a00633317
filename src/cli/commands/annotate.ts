/** `--rename`, `--note`, `--star` and `--unstar`. */
import { annotateSession, MAX_NOTE_CHARS } from "../../app/annotate.ts";
import type { AnnotationFields } from "../../core/annotations.ts";
import { UsageError } from "../../lib/errors.ts";
import { readStdin } from "../../lib/stdin.ts";
import { formatNotices } from "../../render/notices/index.ts";
import { renderSessionHeader } from "../../render/session.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { buildSessionSelector } from "../flag-values.ts";
import { printJson, printOutput } from "../terminal.ts";

/** Enough UTF-8 to exceed the limit on characters, so that an endless input is rejected at once. */
const MAX_STDIN_BYTES = 4 * (MAX_NOTE_CHARS + 1);

function readText({ words, readsStdin }: CommandContext, flag: string): string {
  if (words.length === 0 && !readsStdin) {
    throw new UsageError(
      `${flag} needs a text after its REF, as in: hark ${flag} REF some words; "" removes the old one`,
    );
  }
  if (words.length > 0) return words.join(" ");
  const text = new TextDecoder().decode(readStdin(MAX_STDIN_BYTES));
  if (text.trim() === "") throw new UsageError("- reads the text from standard input, which was empty");
  return text;
}

function buildChanges(context: CommandContext): AnnotationFields {
  const { rename, note, star } = context.flags;
  if (rename !== undefined) return { title: readText(context, "--rename") };
  if (note !== undefined) return { note: readText(context, "--note") };
  return { starred: star !== undefined };
}

export async function runCommand(context: CommandContext): Promise<number> {
  const { app, flags, renderOptions } = context;
  const selector = buildSessionSelector(flags.rename ?? flags.note ?? flags.star ?? flags.unstar, flags);
  const { complete, notes, session } = await annotateSession(app, {
    ...selector,
    changes: buildChanges(context),
    reveal: flags.reveal,
  });
  if (flags.json)
    printJson({ query: "", complete, notes: formatNotices(notes, renderOptions.hints), sessions: [session] });
  else printOutput(`${renderSessionHeader(session, notes, renderOptions).join("\n")}\n`);
  return EXIT.ok;
}
