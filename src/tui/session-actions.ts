/** The keys that act on one session, in the list and in the reader. */
import type { KeyId } from "@earendil-works/pi-tui";
import type { AnnotationFields } from "../core/annotations.ts";
import { createNotice, NoticeError } from "../core/notice.ts";
import { renderForgetWarning } from "../render/maintenance.ts";
import type { RenderOptions } from "../render/options.ts";
import type { SessionView } from "../sessions/result.ts";
import { createConfirmation, createMenu, createTextPrompt, type DialogFactory } from "./dialogs.ts";
import type { SessionList } from "./session-list.ts";

/** The session to resume once the terminal is restored. */
export interface PickerChoice {
  ref: string;
  /** Another harness in which to continue it. */
  harness?: string;
}

export interface ActionContext {
  list: SessionList;
  options: RenderOptions & { isDemo?: boolean };
  showDialog<Answer>(createDialog: DialogFactory<Answer>): Promise<Answer | undefined>;
  /** Shows `message` and ignores keys until `task` ends. Esc cancels the wait, which then never resolves. */
  waitForTask<Result>(message: string, task: Promise<Result>): Promise<Result>;
  copyToClipboard(text: string): void;
  closeReader(): void;
  choose(choice: PickerChoice): void;
}

/** Returns a message for the status line. */
type SessionAction = (context: ActionContext, session: SessionView) => Promise<string | undefined>;

async function resumeSession({ choose }: ActionContext, { ref, harness, resume }: SessionView): Promise<undefined> {
  if (!resume) throw new NoticeError(createNotice("resume.unsupported", { harness, ref }));
  choose({ ref });
}

async function copyResumeCommand({ list, copyToClipboard }: ActionContext, { ref }: SessionView): Promise<string> {
  const { command } = await list.searchClient.call("getResumeCommand", ref);
  copyToClipboard(command);
  return `copied: ${command}`;
}

/** The row changes in place, since a new search could move it. */
async function annotateSession(
  { list }: ActionContext,
  session: SessionView,
  changes: AnnotationFields,
): Promise<void> {
  const { title, starred } = (await list.searchClient.call("annotateSession", session.ref, changes)).session;
  Object.assign(session, { title, starred });
}

async function renameSession(context: ActionContext, session: SessionView): Promise<undefined> {
  const title = await context.showDialog(createTextPrompt("Rename (empty for the original title)", session.title));
  if (title !== undefined && title !== session.title) await annotateSession(context, session, { title });
}

async function toggleStar(context: ActionContext, session: SessionView): Promise<string> {
  await annotateSession(context, session, { starred: !session.starred });
  return session.starred ? "starred; hark -i --starred lists these sessions" : "removed the star";
}

async function exportSession(
  { list, showDialog, waitForTask }: ActionContext,
  { ref }: SessionView,
): Promise<string | undefined> {
  const path = (await showDialog(createTextPrompt("Export to a new file (.md or .html)", `hark-${ref}.md`)))?.trim();
  if (!path) return undefined;
  await waitForTask("exporting", list.searchClient.call("exportSession", ref, path));
  return `exported to ${path}`;
}

async function handOverSession(
  { list, showDialog, choose }: ActionContext,
  { ref }: SessionView,
): Promise<string | undefined> {
  const targets = await list.searchClient.call("listHandoverTargets");
  if (targets.length === 0)
    return `no harness that takes an opening prompt is on the PATH; hark --resume ${ref} --with HARNESS prints the prompt`;
  const label = await showDialog(
    createMenu(
      "Continue in a new session of",
      targets.map((target) => target.label),
    ),
  );
  const harness = targets.find((target) => target.label === label)?.name;
  if (harness) choose({ ref, harness });
  return undefined;
}

async function forgetSession(context: ActionContext, { ref }: SessionView): Promise<string> {
  const { list, options, showDialog, waitForTask } = context;
  const plan = await waitForTask("checking what would be removed", list.writeClient.call("planForget", ref));
  const isConfirmed = await showDialog(createConfirmation("Forget this session?", renderForgetWarning(plan, options)));
  if (!isConfirmed) return "nothing was forgotten";
  await waitForTask(
    `forgetting ${ref}`,
    list.writeClient.call("forgetSession", ref).finally(() => list.reload()),
  );
  context.closeReader();
  return `forgot ${ref}`;
}

export const SESSION_ACTIONS: { key: KeyId; run: SessionAction; isAllowedInDemo?: boolean }[] = [
  { key: "enter", run: resumeSession },
  { key: "ctrl+y", run: copyResumeCommand, isAllowedInDemo: true },
  { key: "ctrl+e", run: exportSession },
  { key: "ctrl+g", run: handOverSession },
  { key: "f2", run: renameSession },
  { key: "ctrl+s", run: toggleStar },
  { key: "ctrl+x", run: forgetSession },
];
