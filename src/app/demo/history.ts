/** The fictional sessions of `--demo`. The examples in `--help` must have hits in them. */
import type { CallStatus, Role } from "../../core/turn.ts";

interface DemoSession {
  harness: string;
  id: string;
  directory: string;
  branch?: string;
  title: string;
  daysAgo: number;
  turns: [role: Role, text: string, label?: string, status?: CallStatus][];
}

export const DEMO_SESSIONS: DemoSession[] = [
  {
    harness: "claude",
    id: "7ec78a59-3b1d-4c52-9a47-0d6e5f21b8c4",
    directory: "clients/shop",
    branch: "main",
    title: "Fix the migration runner",
    daysAgo: 3,
    turns: [
      ["user", "The deploy fails while applying the schema change. Can you find out why the migration dies?"],
      ["cmd", "DATABASE_URL=postgres://shop:made-up-password@localhost/shop npx drizzle-kit migrate"],
      [
        "tool",
        'error: relation "orders" already exists\n    at migrate (src/db/migrate.ts:31:9)',
        "Bash npx drizzle-kit migrate",
        "failed",
      ],
      [
        "assistant",
        "The migration runner reads drizzle/*.sql in the order the folder lists them, so 0010 ran before 0002. Sorting by the journal fixes it.",
      ],
      ["file", "src/db/migrate.ts", "changed"],
      ["tool", "const files = journal.entries.map((entry) => entry.tag);", "Edit src/db/migrate.ts"],
      ["cmd", "git commit -am 'Run drizzle migrations in journal order'"],
      ["assistant", "All twelve migrations now apply to an empty database, and a second run changes nothing."],
      ["cmd", "DATABASE_URL=postgres://shop:made-up-password@localhost/shop npx drizzle-kit migrate"],
      ["tool", "No changes to apply", "Bash npx drizzle-kit migrate", "ok"],
    ],
  },
  {
    harness: "codex",
    id: "019d7e36-577c-7d90-9f1c-52c0a41be9d3",
    directory: "clients/shop",
    branch: "live-orders",
    title: "Live order updates",
    daysAgo: 9,
    turns: [
      ["user", "The order page should update by itself. Polling or websockets?"],
      ["thinking", "Polling is simpler, but the warehouse screens stay open all day."],
      [
        "assistant",
        "We choose websockets: polling every two seconds from 300 warehouse screens kept the database at 40% load. The client reconnects with a capped retry.",
      ],
      ["file", "src/orders/liveUpdates.ts", "changed"],
      ["user", "Does this need a migration?"],
      [
        "assistant",
        "One small migration adds a trigger that notifies on changes to orders. Its rollback drops the trigger.",
      ],
    ],
  },
  {
    harness: "gemini",
    id: "c41f09b2-8e67-4a1d-b5f3-97a2d04c6e18",
    directory: "notes/blog",
    title: "Move the blog off WordPress",
    daysAgo: 24,
    turns: [
      ["user", "Plan the migration of my blog to a static site without breaking old links."],
      ["assistant", "Export the posts to Markdown, keep each slug, and generate a redirect for every dated URL."],
      ["cmd", "rsync -a --force public/ deploy@blog.example:/srv/blog"],
      ["summary", "Blog migration: 214 posts converted and redirects generated. Comments are still to be exported."],
    ],
  },
];
