/** `--resume`: on a terminal it starts the session's harness, and elsewhere it prints the command that would. */
import { type Handover, planHandover, prepareHandover } from "../../app/handover.ts";
import { getResumeCommand, prepareResume, type ResumeLaunch, type ResumeRequest } from "../../app/resume.ts";
import { isIndexedRef } from "../../app/session-selector.ts";
import { looksLikeRef } from "../../core/session-ref.ts";
import { UsageError } from "../../lib/errors.ts";
import { logMessage } from "../../lib/log.ts";
import { formatNotice, formatNotices } from "../../render/notices/index.ts";
import { getAudience } from "../audience.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { buildSessionSelector } from "../flag-values.ts";
import { FILTER_FLAGS } from "../flags/filters.ts";
import { pickSession } from "../pick-session.ts";
import { printJson, printLines } from "../terminal.ts";

/** With `harness`, a new session of that harness continues the work. */
type ResumeChoice = ResumeRequest & { harness?: string };

function printCommand(
  { flags, renderOptions }: CommandContext,
  { command, prompt, notes: notices, session }: Pick<Handover, "command" | "notes" | "session"> & { prompt?: string },
): number {
  const notes = formatNotices(notices, renderOptions.hints);
  if (flags.json) {
    printJson({ command: command ?? null, prompt, notes, sessions: [session] });
  } else {
    // Only the command goes to standard output, so that `eval` can run it.
    for (const note of notes) logMessage("warn", note);
    printLines(command ?? prompt ?? "");
  }
  return EXIT.ok;
}

async function printResumeCommand(context: CommandContext, { harness, ...request }: ResumeChoice): Promise<number> {
  const { app } = context;
  return printCommand(
    context,
    await (harness ? planHandover(app, { ...request, harness }) : getResumeCommand(app, request)),
  );
}

/** Returns the harness's exit code. */
function spawnHarness(
  { renderOptions: { hints } }: CommandContext,
  { argv, cwd, env, notes }: ResumeLaunch,
): Promise<number> {
  for (const note of formatNotices(notes, hints)) logMessage("warn", note);
  // Ctrl-C reaches both processes, and only the harness should handle it.
  process.on("SIGINT", () => {});
  return Bun.spawn(argv, { cwd, env, stdio: ["inherit", "inherit", "inherit"] }).exited;
}

async function startHarness(context: CommandContext, { harness, ...request }: ResumeChoice): Promise<number> {
  const { app, renderOptions } = context;
  if (harness) {
    const handover = await planHandover(app, { ...request, harness });
    const launch = prepareHandover(app.environment, handover);
    return launch ? spawnHarness(context, launch) : printCommand(context, handover);
  }
  const launch = await prepareResume(app, request, ({ path, state, note }) => {
    if (state === "restored") logMessage("info", `restored ${path}`);
    else if (note) logMessage("warn", `${path}: ${formatNotice(note, renderOptions.hints)}`);
  });
  return spawnHarness(context, launch);
}

/** The picker has refreshed the index, or left that to a detached process, so this waits for no indexing. */
export function resumeChoice(context: CommandContext, choice: ResumeChoice): Promise<number> {
  const app = { ...context.app, refreshPolicy: "none" as const };
  return startHarness({ ...context, app }, { harness: context.flags.with, ...choice, reveal: context.flags.reveal });
}

/** Opens the picker on the words that stand in place of a REF. */
async function resumeByWords(context: CommandContext): Promise<number> {
  const choice = await pickSession(context, [context.flags.resume ?? "", ...context.words]);
  return choice ? resumeChoice(context, choice) : EXIT.ok;
}

export async function runCommand(context: CommandContext): Promise<number> {
  const { app, flags, words } = context;
  const audience = flags.json ? "program" : getAudience(app.environment.home.env);
  const isWord = Boolean(flags.resume) && !looksLikeRef(flags.resume);
  if (words.length > 0 || (isWord && context.spellingByFlag.keys().some((name) => name in FILTER_FLAGS))) {
    if (audience === "person") return resumeByWords(context);
    throw new UsageError("--resume takes one REF here; hark WORDS shows the refs, and hark -i WORDS opens the picker");
  }
  if (isWord && audience === "person" && !(await isIndexedRef(app, flags.resume ?? ""))) return resumeByWords(context);
  const request = { ...buildSessionSelector(flags.resume, flags), harness: flags.with, reveal: flags.reveal };
  return audience === "program" ? printResumeCommand(context, request) : startHarness(context, request);
}
