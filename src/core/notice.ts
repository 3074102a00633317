/**
 * Messages from the layers below `render`, as data. A front end turns them into text, so that the command line
 * names a flag where the MCP server names an argument. Each area declares its codes in its own `notices.ts`, and
 * `render/notices` holds one formatter table for each area.
 */

/** Maps each notice code to its parameters. The areas extend it by declaration merging. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be extended from other modules.
export interface NoticeParams {}

export type NoParams = Record<never, never>;

export type Notice = { [Code in keyof NoticeParams]: { code: Code; params: NoticeParams[Code] } }[keyof NoticeParams];

export function createNotice<Code extends keyof NoticeParams>(code: Code, params: NoticeParams[Code]): Notice {
  return { code, params } as Notice;
}

/** An error whose text depends on the front end. A "usage" error exits 2 and a "failure" exits 3. */
export class NoticeError extends Error {
  constructor(
    readonly notice: Notice,
    readonly kind: "usage" | "failure" = "usage",
  ) {
    super(notice.code);
  }
}
