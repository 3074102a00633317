import { describe, expect, setSystemTime, test } from "bun:test";
import { rmSync, utimesSync } from "node:fs";
import { resolveEnvironment } from "../../src/core/environment.ts";
import { createLaunchdScheduler } from "../../src/integrations/scheduler/launchd.ts";
import { createSystemdScheduler } from "../../src/integrations/scheduler/systemd.ts";
import { createWindowsScheduler } from "../../src/integrations/scheduler/windows-task.ts";
import { DAY_MS } from "../../src/lib/time.ts";
import { isMaintenanceOverdue, recordMaintenanceTime } from "../../src/maintenance/overdue.ts";
import { createFakeSystem, type FakeSystem, JOB_FILE, SCHEDULER_NAME } from "../support/fake-system.ts";
import { BINARY, createTempDirectoryFactory } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const getJobState = async (system: FakeSystem) =>
  JSON.parse((await system.runHark(["--daily", "status", "--json"])).stdout).state;

test("--daily off lasts through a search and --setup, until --daily on", async () => {
  const system = createFakeSystem(createHome(), []);
  expect(await getJobState(system)).toBe("not set up");
  expect((await system.runHark(["--daily", "on"])).stdout).toContain("daily job: on");
  expect(system.readFile(JOB_FILE)).toContain(BINARY);
  expect((await system.runHark(["--where"])).stdout).toMatch(/^daily job +on/m);
  await system.runHark(["--daily", "off"]);
  await system.runHark(["anything"]);
  await system.runHark(["--setup"]);
  expect([await getJobState(system), system.isJobLoaded(), system.snapshotExternalFiles()]).toEqual(["off", false, {}]);
  await system.runHark(["--daily", "on"]);
  expect([await getJobState(system), system.isJobLoaded()]).toEqual(["on", true]);
});

test("a job stopped manually is reported, and not started again", async () => {
  const system = createFakeSystem(createHome(), []);
  await system.runHark(["anything"]);
  system.writeFile("bin/loaded", "");
  system.writeFile(".codex/config.toml", "");
  await system.runHark(["anything"]);
  expect(await getJobState(system)).toBe("stopped");
});

test("the job gets the variables that locate data, as absolute paths, and no others", async () => {
  const system = createFakeSystem(createHome(), []);
  const variables = { CODEX_HOME: system.resolvePath("codex"), OPENCODE_DB: "other.db", HARK_NO_SKILLS: "1" };
  await system.runHark(["--daily", "on"], { ...variables, HARK_HOME: "kept", OPENAI_API_KEY: "made-up" });
  const job = system.readFile(JOB_FILE);
  for (const text of [...Object.entries(variables).flat(), system.resolvePath("kept")]) expect(job).toContain(text);
  expect(job).not.toContain("made-up");
});

test("a run with another HARK_HOME does not replace the job", async () => {
  const system = createFakeSystem(createHome(), []);
  await system.runHark(["anything"]);
  const initialSnapshot = system.snapshotExternalFiles();
  expect((await system.runHark(["anything"], { HARK_HOME: system.resolvePath(".hark/other") })).stderr).toBe("");
  expect(system.snapshotExternalFiles()).toEqual(initialSnapshot);
});

test("the job is recognized after the data directory has been deleted", async () => {
  const system = createFakeSystem(createHome(), []);
  await system.runHark(["anything"]);
  rmSync(system.resolvePath(".hark"), { recursive: true });
  expect((await system.runHark(["anything"])).stderr).toBe("");
  expect(await getJobState(system)).toBe("on");
});

test.each([
  ["no scheduler", undefined, "no scheduler is running"],
  ["a scheduler that is not running", "exit 1", "no scheduler is running"],
  [
    "a scheduler that rejects the job",
    'case "$*" in *show-env* | print*[0-9]) ;; *) echo masked >&2; exit 1 ;; esac',
    "masked",
  ],
])("with %s, hark reports it once and leaves no file", async (_, script, expectedMessage) => {
  const system = createFakeSystem(createHome(), [], { hasScheduler: false });
  if (script) system.installFakeProgram(SCHEDULER_NAME, script);
  const firstRun = await system.runHark(["anything"]);
  expect([firstRun.code, system.snapshotExternalFiles()]).toEqual([0, {}]);
  expect(firstRun.stderr).toContain(expectedMessage);
  expect((await system.runHark(["anything"], { HARK_NO_SKILLS: "1" })).stderr).toBe("");
  expect(await getJobState(system)).toBe("unscheduled");
});

describe("overdue maintenance", () => {
  function isOverdueAfter(days: number, system: FakeSystem, env = {}) {
    setSystemTime(Date.now() + days * DAY_MS);
    try {
      return isMaintenanceOverdue(resolveEnvironment({ HOME: system.home, ...env }));
    } finally {
      setSystemTime();
    }
  }

  test("with no scheduler, it is due a day after first use and after each run, unless opted out of", async () => {
    const system = createFakeSystem(createHome(), [], { hasScheduler: false });
    expect(isOverdueAfter(9, system)).toBe(false);
    await system.runHark(["anything"]);
    expect([0, 0.9, 1.1].map((days) => isOverdueAfter(days, system))).toEqual([false, false, true]);
    expect([{ CI: "1" }, { HARK_NO_DAILY: "1" }].map((env) => isOverdueAfter(9, system, env))).toEqual([false, false]);
    recordMaintenanceTime(resolveEnvironment({ HOME: system.home }));
    const tomorrow = new Date(Date.now() + DAY_MS);
    utimesSync(system.resolvePath(".hark/maintained"), tomorrow, tomorrow);
    expect([1.5, 2.1].map((days) => isOverdueAfter(days, system))).toEqual([false, true]);
    await system.runHark(["--daily", "off"]);
    expect(isOverdueAfter(9, system)).toBe(false);
  });

  test("with a scheduled job, it is due only after three missed days", async () => {
    const system = createFakeSystem(createHome(), []);
    await system.runHark(["anything"]);
    expect([2, 3.1].map((days) => isOverdueAfter(days, system))).toEqual([false, true]);
  });
});

describe("special characters in paths are escaped", () => {
  const environment = resolveEnvironment({ HOME: "/home/R&D <é>" });
  const createJob = (program: string, value = "x") => ({
    command: [program, "--maintain"],
    variables: { HARK_HOME: value },
  });

  test("systemd", () => {
    const [, directService] = createSystemdScheduler(environment).renderFiles(
      createJob("/opt/a b; 100%h/hark", '/a "b"\\$HOME%h\nUser=root'),
    );
    expect(directService).toContain('\nExecStart="/opt/a b; 100%%h/hark" "--maintain"\n');
    expect(directService).toContain('\nEnvironment="HARK_HOME=/a \\"b\\"\\\\$HOME%%h\\nUser=root"\n');
    const [, wrappedService] = createSystemdScheduler(environment).renderFiles(createJob("/home/o'neil/$x/hark"));
    expect(wrappedService).toContain(
      `\nExecStart="/bin/sh" "-c" "exec \\"$$@\\"" "sh" "/home/o'neil/$$x/hark" "--maintain"\n`,
    );
  });

  test("launchd", () => {
    const [plist] = createLaunchdScheduler(environment).renderFiles(createJob("/a & b/</string>/hark", "<x>&amp;"));
    expect(plist).toContain("<string>/a &amp; b/&lt;/string&gt;/hark</string>\n    <string>--maintain</string>");
    expect(plist).toContain("<key>HARK_HOME</key><string>&lt;x&gt;&amp;amp;</string>");
    expect(plist).toContain("<string>/home/R&amp;D &lt;é&gt;/.hark/daily.log</string>");
  });

  test("Windows", () => {
    const task = createWindowsScheduler(environment);
    const [script, xml] = task.renderFiles(createJob("C:\\R&D (x86)\\100%PATH%!\\hark.exe", "D:\\a^b & é%"));
    expect(script).toEndWith(
      '\r\nset "HARK_HOME=D:\\a^b & é%%"\r\n"C:\\R&D (x86)\\100%%PATH%%!\\hark.exe" "--maintain"\r\n',
    );
    const text = Buffer.from(xml as Uint8Array).toString("utf16le");
    expect(text).toStartWith("\uFEFF<?xml");
    expect(text).toContain('<Command>"/home/R&amp;D &lt;é&gt;/.hark/hark-daily.cmd"</Command>');
    expect(() => task.renderFiles(createJob("hark.exe", 'a" & calc'))).toThrow("cannot be written");
  });
});
