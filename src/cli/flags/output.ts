import { OPTION_HELP } from "../../app/option-help.ts";
import type { Flag } from "./types.ts";

export const OUTPUT_FLAGS = {
  limit: {
    aliases: ["n"],
    value: "N",
    help: "Hits for each harness, or sessions in a list (default 20); lifts the cap on characters",
    example: "migration -n 50",
  },
  all: {
    help: "Every hit of every session, or every session in a list: no cap of any kind",
    example: "migration --all",
  },
  newest: { help: OPTION_HELP.newest, example: "migration --newest" },
  json: { help: "Print one JSON object", example: "migration --json" },
  compact: { help: "One line for each hit (the default)", example: "migration --compact" },
  reveal: { help: "Print secrets, which are otherwise masked", example: "DATABASE_URL --reveal" },
  "exit-code": {
    help: "Exit 1 when nothing matched without a fallback; implies --wait",
    example: "migration --exit-code",
  },
  wait: {
    help: "Finish indexing before answering, however long that takes",
    example: "migration --wait",
  },
} as const satisfies Record<string, Flag>;
