/** The daily job on macOS: a launchd agent. */
import { join } from "node:path";
import type { Environment } from "../../core/environment.ts";
import { tryRunCommand } from "../../lib/programs.ts";
import type { JobDefinition } from "../state.ts";
import { escapeXml, type Scheduler } from "./scheduler.ts";

const JOB_LABEL = "hark.daily";

const renderString = (text: string): string => `<string>${escapeXml(text)}</string>`;

/** launchd runs a StartCalendarInterval that was missed during sleep, but not a StartInterval. */
function renderPlist({ command, variables }: JobDefinition, logPath: string): string {
  const variableEntries = Object.entries(variables).map(([name, value]) => `<key>${name}</key>${renderString(value)}`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${renderString(JOB_LABEL)}
  <key>ProgramArguments</key>
  <array>
    ${command.map(renderString).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${variableEntries.join("\n    ")}
  </dict>
  <key>StartCalendarInterval</key>
  <dict><key>Hour</key><integer>12</integer><key>Minute</key><integer>0</integer></dict>
  <key>ProcessType</key>${renderString("Background")}
  <key>Umask</key><integer>${0o077}</integer>
  <key>StandardErrorPath</key>${renderString(logPath)}
</dict>
</plist>
`;
}

export function createLaunchdScheduler({ home, dataDirectory }: Environment): Scheduler {
  const uid = process.getuid?.();
  // The gui domain does not exist without a console login, as over SSH.
  const domain = tryRunCommand(home, ["launchctl", "print", `gui/${uid}`]) ? `gui/${uid}` : `user/${uid}`;
  const plistPath = join(home.directory, "Library", "LaunchAgents", `${JOB_LABEL}.plist`);
  return {
    label: "a launchd agent",
    paths: [plistPath],
    renderFiles: (job) => [renderPlist(job, join(dataDirectory, "daily.log"))],
    fileMode: 0o644,
    probeArgv: ["launchctl", "print", domain],
    statusArgv: ["launchctl", "print", `${domain}/${JOB_LABEL}`],
    startCommands: [["launchctl", "bootstrap", domain, plistPath]],
    stopArgv: ["launchctl", "bootout", `${domain}/${JOB_LABEL}`],
    requiresStopBeforeStart: true,
  };
}
