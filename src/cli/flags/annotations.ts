import type { Flag } from "./types.ts";

export const ANNOTATION_FLAGS = {
  rename: {
    value: "REF",
    acceptsLatest: true,
    acceptsText: true,
    action: true,
    help: 'Name a session with the words that follow; "" restores its title',
    example: "--rename 7ec78a59 Journal order fix",
  },
  note: {
    value: "REF",
    acceptsLatest: true,
    acceptsText: true,
    action: true,
    help: 'Set a session\'s note to the words that follow; "" removes it',
    example: "--note 7ec78a59 still needs a rollback test",
  },
  star: { value: "REF", acceptsLatest: true, action: true, help: "Star a session", example: "--star 7ec78a59" },
  unstar: { value: "REF", acceptsLatest: true, action: true, help: "Remove its star", example: "--unstar 7ec78a59" },
} as const satisfies Record<string, Flag>;
