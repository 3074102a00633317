import { z } from "zod";
import { withSessionPage } from "../../app/open.ts";
import { ROLES } from "../../core/turn.ts";
import { renderSessionPage } from "../../render/open.ts";
import type { SessionPage } from "../../sessions/open.ts";
import { parseRoles } from "../../sessions/scope.ts";
import { defineBoolean, defineString, REF_HELP } from "../arguments.ts";
import { createMcpHints } from "../hints.ts";
import { defineTool } from "../tool.ts";

export const OPEN_TOOL = defineTool({
  name: "open",
  description:
    'Read the turns around a hit when search did not show enough, or a whole session. Example: {"ref":"7ec78a59:4"}.',
  arguments: {
    ref: z
      .string()
      .describe(`${REF_HELP}. REF is all of it in brief, REF:N turn N and three each side, REF:A-B a range`),
    full: defineBoolean("Cut no turn short"),
    role: defineString(`Only these, separated by commas: ${ROLES.join(", ")}`),
    skip: z.int().nonnegative().optional().describe("Characters of the first turn to skip, to continue a long one"),
  },
  run({ app, renderOptions, outputLimit }, args) {
    const filters = { roles: args.role?.trim() ? [args.role] : [] };
    const role = filters.roles.length > 0 ? [...new Set(parseRoles(filters))].join() : undefined;
    // `skip` is an offset into the uncut text.
    const full = args.full || Boolean(args.skip);
    const hints = createMcpHints({ full, role });
    const pageOptions = { ...renderOptions, hints, limit: outputLimit, isFull: full, skip: args.skip };
    return withSessionPage(app, { target: args.ref, filters, full }, async ({ page, notes }) => {
      const chunks = await Array.fromAsync(renderSessionPage(page as SessionPage, notes, pageOptions));
      return chunks.map(({ text }) => text).join("");
    });
  },
});
