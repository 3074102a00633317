#!/usr/bin/env -S bun --no-env-file --config=/dev/null
import { PICKER_SERVICE_ARGUMENT } from "../src/core/executable.ts";
import { HOOK_FLAG } from "../src/core/hook-protocol.ts";
import { ARCHIVE_WORKER_ARGUMENT } from "../src/core/worker-argument.ts";

const argv = process.argv.slice(2);
if (!Bun.isMainThread) {
  if (argv.at(-1) === ARCHIVE_WORKER_ARGUMENT) (await import("../src/archive/worker-pool.ts")).serveArchiveTasks();
  else (await import("../src/ingest/worker-pool.ts")).serveWorkerTasks();
}
// A hook runs after every command of an agent, and usually has nothing to do.
else if (argv[0] === HOOK_FLAG) process.exit(await (await import("../src/hooks/main.ts")).runHook(argv[1]));
// The picker's first frame waits for this process.
else if (argv[0] === PICKER_SERVICE_ARGUMENT)
  process.exit(await (await import("../src/tui/service.ts")).servePickerRequests());
else process.exit(await (await import("../src/cli/main.ts")).main(argv));
