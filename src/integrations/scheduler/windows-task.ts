/** The daily job on Windows: a scheduled task. A task cannot set variables, so it runs a script that does. */
import { join } from "node:path";
import type { Environment } from "../../core/environment.ts";
import type { JobDefinition } from "../state.ts";
import { escapeXml, JOB_DESCRIPTION, type Scheduler } from "./scheduler.ts";

const TASK_NAME = "hark-daily";

/** cmd.exe expands `%` inside quotes. A quote or a line break would end the argument; no Windows path has one. */
function quoteCmdArgument(text: string): string {
  if (/["\r\n]/.test(text)) throw new Error(`${JSON.stringify(text)} cannot be written into a cmd script`);
  return `"${text.replaceAll("%", "%%")}"`;
}

function renderScript({ command, variables }: JobDefinition): string {
  const setCommands = Object.entries(variables).map(([name, value]) => `set ${quoteCmdArgument(`${name}=${value}`)}`);
  const preamble = ["@echo off", "chcp 65001 >nul", "setlocal DisableDelayedExpansion"];
  return [...preamble, ...setCommands, command.map(quoteCmdArgument).join(" "), ""].join("\r\n");
}

/** Only the XML form can enable starting after a missed run, and running on battery. */
function renderTaskXml(scriptPath: string): string {
  return `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>${JOB_DESCRIPTION}</Description></RegistrationInfo>
  <Triggers>
    <CalendarTrigger>
      <StartBoundary>2026-01-01T12:00:00</StartBoundary>
      <ScheduleByDay><DaysInterval>1</DaysInterval></ScheduleByDay>
    </CalendarTrigger>
  </Triggers>
  <Settings>
    <StartWhenAvailable>true</StartWhenAvailable>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
  </Settings>
  <Actions><Exec><Command>"${escapeXml(scriptPath)}"</Command></Exec></Actions>
</Task>
`;
}

export function createWindowsScheduler({ dataDirectory }: Environment): Scheduler {
  const scriptPath = join(dataDirectory, `${TASK_NAME}.cmd`);
  const taskXmlPath = join(dataDirectory, `${TASK_NAME}.xml`);
  return {
    label: `the scheduled task ${TASK_NAME}`,
    paths: [scriptPath, taskXmlPath],
    renderFiles: (job) => [renderScript(job), Buffer.from(`\uFEFF${renderTaskXml(scriptPath)}`, "utf16le")],
    probeArgv: ["schtasks", "/?"],
    statusArgv: ["schtasks", "/query", "/tn", TASK_NAME],
    startCommands: [["schtasks", "/create", "/tn", TASK_NAME, "/xml", taskXmlPath, "/f"]],
    stopArgv: ["schtasks", "/delete", "/tn", TASK_NAME, "/f"],
  };
}
