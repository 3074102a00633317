import { OPTION_HELP } from "../../app/option-help.ts";
import { ROLES } from "../../core/turn.ts";
import type { Flag } from "./types.ts";

export const ROLE_FLAGS = {
  user: { help: "Only what the person typed", example: "migration --user" },
  cmd: { help: "Only shell commands", example: "drizzle --cmd" },
  tool: {
    help: "Only tool output and edited text, which a plain search tries only as a fallback",
    example: `'"already exists"' --tool`,
  },
  failed: { help: OPTION_HELP.failed, example: "drizzle --failed" },
  everything: {
    help: OPTION_HELP.everything,
    example: "migration --everything",
  },
  role: {
    value: "R[,R]",
    choices: ROLES,
    repeatSeparator: ",",
    help: `These roles: ${ROLES.join(", ")}`,
    example: "migration --role assistant,summary",
  },
} as const satisfies Record<string, Flag>;
