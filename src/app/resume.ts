/** Works out how to reopen a session in its harness. Starting the harness is up to the front end. */
import { statSync } from "node:fs";
import type { Profile } from "../adapters/profiles.ts";
import type { RestoreResult } from "../archive/file-restorer.ts";
import { restoreSession } from "../archive/restore.ts";
import type { Environment } from "../core/environment.ts";
import { createNotice, type Notice, NoticeError } from "../core/notice.ts";
import { createMask } from "../core/secrets.ts";
import { logDebug } from "../lib/log.ts";
import { findProgram } from "../lib/programs.ts";
import { resolveRef } from "../sessions/refs.ts";
import type { SessionView } from "../sessions/result.ts";
import { buildSessionView, getResumeArgv, getResumeVariables, isTranscriptDeleted } from "../sessions/views.ts";
import type { SessionRow } from "../store/sessions.ts";
import type { AppContext } from "./context.ts";
import { resolveSelectedRef, type SessionSelector } from "./session-selector.ts";
import { withAppIndex } from "./with-index.ts";

export interface ResumeRequest extends SessionSelector {
  reveal?: boolean;
}

export interface ResumeLaunch {
  /** `argv[0]` is an absolute path. */
  argv: string[];
  cwd: string;
  env: Record<string, string | undefined>;
  notes: Notice[];
}

interface ResumableSession {
  row: SessionRow;
  session: SessionView;
  argv: string[];
}

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch (error) {
    logDebug("cannot stat a session's project directory", error);
    return false;
  }
}

export function listMissingProjectNotices(project: string | null): Notice[] {
  return project && !isDirectory(project) ? [createNotice("resume.projectMissing", { project })] : [];
}

function findResumableSession(context: AppContext, request: ResumeRequest): Promise<ResumableSession> {
  return withAppIndex(context, [], (index) => {
    const row = resolveRef(index, resolveSelectedRef(index, request));
    const session = buildSessionView(index, row, createMask(request.reveal));
    const argv = getResumeArgv(row, session.path);
    if (argv) return { row, session, argv };
    throw new NoticeError(createNotice("resume.unsupported", { harness: row.harness, ref: row.ref }), "failure");
  });
}

/** The shell command that reopens the session. Changes nothing. */
export async function getResumeCommand(
  context: AppContext,
  request: ResumeRequest,
): Promise<{ command: string; notes: Notice[]; session: SessionView }> {
  const { session } = await findResumableSession(context, request);
  const { ref, project, resume } = session;
  const isDeleted = isTranscriptDeleted(session);
  const notes = session.machine ? [] : listMissingProjectNotices(project);
  if (isDeleted) notes.push(createNotice("resume.transcriptDeleted", { ref }));
  return { command: isDeleted ? `hark --restore ${ref} && ${resume}` : `${resume}`, notes, session };
}

/** Restores a deleted transcript first, and reports each of its files to `onRestored`, also when that fails. */
export async function prepareResume(
  context: AppContext,
  request: ResumeRequest,
  onRestored: (file: RestoreResult) => void,
): Promise<ResumeLaunch> {
  const { environment } = context;
  let resumable = await findResumableSession(context, request);
  const { ref, machine } = resumable.row;
  const project = machine ? null : resumable.row.project;
  if (isTranscriptDeleted(resumable.session)) {
    for (const file of await restoreSession(environment, resumable.row)) onRestored(file);
    // The file may have been restored to another path, which the commands of some harnesses include.
    resumable = await findResumableSession(context, { ...request, ref });
    if (!resumable.session.on_disk) throw new NoticeError(createNotice("resume.notRestorable", { ref }), "failure");
  }

  const { row, session, argv } = resumable;
  const variables = getResumeVariables(environment, row, session.path);
  return buildLaunch(environment, { argv, project, command: `${session.resume}`, variables });
}

/** Finds the program and the directory for `argv`. `command` is its shell form, for the error if the program is missing. */
export function buildLaunch(
  environment: Environment,
  {
    argv,
    project,
    command,
    variables,
  }: { argv: string[]; project: string | null; command: string; variables?: Profile },
): ResumeLaunch {
  const [program = "", ...args] = argv;
  const programPath = findProgram(environment.home, program);
  if (!programPath) throw new NoticeError(createNotice("resume.programMissing", { program, command }), "failure");
  const cwd = project && isDirectory(project) ? project : environment.cwd;
  const notes = project && cwd !== project ? [createNotice("resume.directoryReplaced", { project, cwd })] : [];
  return { argv: [programPath, ...args], cwd, env: { ...environment.home.env, ...variables, PWD: cwd }, notes };
}
