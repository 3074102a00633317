/** Shell scripts that replace agent CLIs, in a directory that is the whole PATH. */
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeTestFile } from "./fixture.ts";

/** Each script first records its call. Its standard input is saved to `$call.in`, and system programs are on its PATH. */
export function installFakeClis(home: string, scripts: Record<string, string>) {
  const callsDirectory = join(home, "calls");
  for (const [name, body] of Object.entries(scripts)) {
    const script = `#!/bin/sh
PATH=/usr/bin:/bin
mkdir -p '${callsDirectory}'
call='${callsDirectory}'/$(ls '${callsDirectory}' | wc -l | xargs printf %04d)-$$
printf '%s\\0' ${name} "$@" > "$call.args"
pwd -P > "$call.cwd"
env > "$call.env"
if [ -t 0 ]; then : > "$call.in"; else cat > "$call.in"; fi
${body}
`;
    chmodSync(writeTestFile(home, `bin/${name}`, script), 0o755);
  }
  const listCalls = () =>
    (existsSync(callsDirectory) ? readdirSync(callsDirectory) : [])
      .filter((name) => name.endsWith(".args"))
      .sort()
      .map((name) => {
        const readRecord = (extension: string) =>
          readFileSync(join(callsDirectory, name.replace(/args$/, extension)), "utf8");
        return {
          argv: readRecord("args").split("\0").slice(0, -1),
          input: readRecord("in"),
          cwd: readRecord("cwd").trim(),
          env: readRecord("env"),
        };
      });
  return { PATH: join(home, "bin"), listCalls };
}
