/** Calls the methods of `service.ts` in a child process. Unlike a worker, a process can be killed inside a query. */
import { getSelfArgv, PICKER_SERVICE_ARGUMENT } from "../core/executable.ts";
import { NoticeError } from "../core/notice.ts";
import type { Progress, Service, ServiceMessage, ServiceOptions, ServiceRequest } from "./service.ts";

export class ServiceClient {
  onProgress?: (progress: Progress) => void;
  /** Started by the first call, and again by the first call after it has exited. */
  private child?: Bun.Subprocess;
  private readonly pendingCalls: PromiseWithResolvers<unknown>[] = [];

  constructor(private readonly options: ServiceOptions) {}

  call<Method extends keyof Service>(
    method: Method,
    ...args: Parameters<Service[Method]>
  ): ReturnType<Service[Method]> {
    this.child ??= this.startProcess();
    this.child.send({ method, args, options: this.options } satisfies ServiceRequest);
    const pendingCall = Promise.withResolvers();
    this.pendingCalls.push(pendingCall);
    return pendingCall.promise as ReturnType<Service[Method]>;
  }

  /** Pending calls never settle. */
  kill(): void {
    this.pendingCalls.length = 0;
    this.child?.kill("SIGKILL");
  }

  /** The process completes its pending calls and exits. They never settle. */
  detach(): void {
    this.pendingCalls.length = 0;
    this.child?.disconnect();
    this.child?.unref();
  }

  private startProcess(): Bun.Subprocess {
    return Bun.spawn([...getSelfArgv(), PICKER_SERVICE_ARGUMENT], {
      stdio: ["ignore", "ignore", "ignore"],
      // Closing the terminal must not interrupt a refresh.
      detached: true,
      windowsHide: true,
      ipc: (message: ServiceMessage) => this.handleMessage(message),
      onExit: (_, exitCode, signal) => {
        this.child = undefined;
        const error = new Error(`the search process exited with ${exitCode === null ? signal : `code ${exitCode}`}`);
        for (const { reject } of this.pendingCalls.splice(0)) reject(error);
      },
    });
  }

  private handleMessage(message: ServiceMessage): void {
    if (message.kind === "progress") this.onProgress?.(message.progress);
    else if (message.kind === "result") this.pendingCalls.shift()?.resolve(message.value);
    else
      this.pendingCalls.shift()?.reject(message.notice ? new NoticeError(message.notice) : new Error(message.message));
  }
}

let prestartedClient: ServiceClient | undefined;

/** Starts the search process with the default options, so that it opens the index while the arguments are parsed. */
export function prestartSearchClient(): void {
  prestartedClient = new ServiceClient({});
  // The first search reports the same error.
  void Promise.allSettled([prestartedClient.call("listHarnesses")]);
}

export function getSearchClient(options: ServiceOptions): ServiceClient {
  return prestartedClient ?? new ServiceClient(options);
}
