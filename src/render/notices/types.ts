import type { Notice } from "../../core/notice.ts";
import type { NoticeHints } from "../hints.ts";

/** One formatter for each code of `ParamsByCode`. `formatNested` is for a notice that has others as parameters. */
export type NoticeFormatters<ParamsByCode> = {
  [Code in keyof ParamsByCode]: (
    params: ParamsByCode[Code],
    hints: NoticeHints,
    formatNested: (notice: Notice) => string,
  ) => string;
};
