/** The daily job on Linux: a systemd user timer. */
import { join } from "node:path";
import { getXdgConfigHome } from "../../adapters/readers/directories.ts";
import type { Environment } from "../../core/environment.ts";
import type { JobDefinition } from "../state.ts";
import { JOB_DESCRIPTION, type Scheduler } from "./scheduler.ts";

const UNIT_NAME = "hark-daily";

/** systemd's quoted strings use C escapes, which JSON's are a subset of. `%` would start a specifier. */
const quoteUnitValue = (text: string): string => JSON.stringify(text).replaceAll("%", "%%");

function formatExecStart(command: string[]): string {
  // systemd accepts these characters in arguments, but not in the executable's path.
  const needsShellWrapper = /["'\\$\p{Cc}]/u.test(command[0] ?? "");
  const argv = needsShellWrapper ? ["/bin/sh", "-c", 'exec "$@"', "sh", ...command] : command;
  return argv.map((argument) => quoteUnitValue(argument).replaceAll("$", () => "$$")).join(" ");
}

function renderService({ command, variables }: JobDefinition): string {
  const environmentLines = Object.entries(variables).map(
    ([name, value]) => `Environment=${quoteUnitValue(`${name}=${value}`)}\n`,
  );
  return `[Unit]
Description=${JOB_DESCRIPTION}

[Service]
Type=oneshot
ExecStart=${formatExecStart(command)}
${environmentLines.join("")}Nice=10
IOSchedulingClass=idle
`;
}

const TIMER_UNIT = `[Unit]
Description=${JOB_DESCRIPTION}, daily

[Timer]
OnCalendar=daily
Persistent=true
RandomizedDelaySec=30m

[Install]
WantedBy=timers.target
`;

export function createSystemdScheduler({ home }: Environment): Scheduler {
  const buildSystemctlArgv = (...args: string[]): string[] => ["systemctl", "--user", ...args];
  const unitDirectory = join(getXdgConfigHome(home), "systemd", "user");
  const timerName = `${UNIT_NAME}.timer`;
  return {
    label: "a systemd user timer",
    paths: [join(unitDirectory, timerName), join(unitDirectory, `${UNIT_NAME}.service`)],
    renderFiles: (job) => [TIMER_UNIT, renderService(job)],
    fileMode: 0o644,
    probeArgv: buildSystemctlArgv("show-environment"),
    statusArgv: buildSystemctlArgv("is-active", timerName),
    startCommands: [buildSystemctlArgv("daemon-reload"), buildSystemctlArgv("enable", "--now", timerName)],
    stopArgv: buildSystemctlArgv("disable", "--now", timerName),
  };
}
