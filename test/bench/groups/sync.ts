/** A sync with nothing new, beside `--maintain` over ssh. The host is an sshd on loopback that has the whole history. */
import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { writeTestFile } from "../../support/fixture.ts";
import { startSshServer } from "../../support/ssh-server.ts";
import type { Bench } from "../bench.ts";
import { runInterleaved, type Sample } from "../interleave.ts";
import { AUTO_SETUP_OFF_ENV } from "../tools.ts";

export async function measureSync(bench: Bench): Promise<void> {
  await bench.measureRow("sync with nothing new", async () => {
    const server = await startSshServer(mkdtempSync(join(bench.plan.tempDirectory, "sshd-")));
    const home = join(bench.plan.tempDirectory, "sync-client");
    mkdirSync(home);
    server.installHark(bench.hark.program);
    writeTestFile(server.home, ".hark/config.toml", `roots = [${JSON.stringify(bench.hark.home)}]`);
    const env = { ...AUTO_SETUP_OFF_ENV, HOME: home, PATH: server.clientPath };
    // The proxy that counts connections runs in this process, so the command must not block it.
    const timeCommand = async (argv: string[]): Promise<Sample> => {
      server.traffic.connectionCount = 0;
      const start = performance.now();
      const exitCode = await Bun.spawn(argv, { env, cwd: home, stdout: "ignore" }).exited;
      if (exitCode !== 0) throw new Error(`${argv.join(" ")} exited ${exitCode}`);
      return { ms: performance.now() - start, caveat: `ssh connections: ${server.traffic.connectionCount}` };
    };
    const runSync = (): Promise<Sample> => timeCommand([bench.hark.program, "--sync", "host"]);
    const maintainArgv = [join(server.clientPath, "ssh"), "host", ".local/bin/hark --maintain"];
    try {
      await runSync();
      return await runInterleaved(
        { hark: runSync, "--maintain over ssh": () => timeCommand(maintainArgv) },
        bench.plan,
      );
    } finally {
      await server.stop();
    }
  });
}
