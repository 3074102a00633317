/**
 * Linux's inotify, called directly. The kernel queues an event before the system call that caused it returns, so a
 * non-blocking read sees every completed change. `fs.watch` has no such barrier: a thread reads its events, delivers
 * them in one batch for each watcher, and drops an event that repeats within a millisecond.
 */
import { dlopen } from "bun:ffi";
import { closeSync } from "node:fs";

export const IN_MODIFY = 0x2;
export const IN_ATTRIB = 0x4;
export const IN_MOVE = 0xc0;
export const IN_CREATE = 0x100;
export const IN_DELETE = 0x200;
export const IN_MOVE_SELF = 0x800;
export const IN_Q_OVERFLOW = 0x4000;
export const IN_ONESHOT = 0x80000000;
const IN_DONT_FOLLOW = 0x2000000;
const IN_NONBLOCK = 0x800;
const IN_CLOEXEC = 0x80000;

/** `struct inotify_event`: the descriptor, the mask, a cookie and the length of the NUL-padded name that follows. */
const EVENT_HEADER_BYTES = 16;
const READ_BUFFER_BYTES = 16 * 1024;

export interface InotifyEvent {
  watchDescriptor: number;
  mask: number;
  /** The directory entry that changed; empty for an event of the watched inode itself. */
  name: string;
}

/** musl resolves glibc's library name to itself. */
function loadLibc() {
  return dlopen("libc.so.6", {
    inotify_init1: { args: ["i32"], returns: "i32" },
    inotify_add_watch: { args: ["i32", "ptr", "u32"], returns: "i32" },
    inotify_rm_watch: { args: ["i32", "i32"], returns: "i32" },
    read: { args: ["i32", "ptr", "usize"], returns: "i64" },
  }).symbols;
}

let loadedLibc: ReturnType<typeof loadLibc> | undefined;

export class Inotify {
  private readonly libc = loadedLibc ?? loadLibc();
  private readonly fd = this.libc.inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  private readonly buffer = Buffer.alloc(READ_BUFFER_BYTES);

  constructor() {
    loadedLibc = this.libc;
    if (this.fd < 0) throw new Error("inotify_init1 failed; see fs.inotify.max_user_instances");
  }

  /** Returns undefined if `path` is missing or unreadable, or if `fs.inotify.max_user_watches` is reached. */
  addWatch(path: string, mask: number): number | undefined {
    const descriptor = this.libc.inotify_add_watch(this.fd, Buffer.from(`${path}\0`), (mask | IN_DONT_FOLLOW) >>> 0);
    return descriptor < 0 ? undefined : descriptor;
  }

  removeWatch(watchDescriptor: number): void {
    this.libc.inotify_rm_watch(this.fd, watchDescriptor);
  }

  /** Yields events until the queue is empty, which is the only reason for a non-blocking read to fail. */
  *readEvents(): Generator<InotifyEvent> {
    const { libc, fd, buffer } = this;
    while (true) {
      const byteCount = Number(libc.read(fd, buffer, buffer.length));
      if (byteCount <= 0) return;
      for (let offset = 0; offset < byteCount; ) {
        const nameStart = offset + EVENT_HEADER_BYTES;
        const nameLength = buffer.readUInt32LE(offset + 12);
        const name = nameLength === 0 ? "" : buffer.toString("utf8", nameStart, buffer.indexOf(0, nameStart));
        yield { watchDescriptor: buffer.readInt32LE(offset), mask: buffer.readUInt32LE(offset + 4), name };
        offset = nameStart + nameLength;
      }
    }
  }

  close(): void {
    closeSync(this.fd);
  }
}
