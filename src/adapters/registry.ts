import { CHAT_EXPORT_ADAPTERS } from "./chat-exports/index.ts";
import { aider } from "./harnesses/aider/index.ts";
import { amp } from "./harnesses/amp/index.ts";
import { antigravity } from "./harnesses/antigravity/index.ts";
import { auggie } from "./harnesses/auggie/index.ts";
import { claude } from "./harnesses/claude/index.ts";
import { cline } from "./harnesses/cline/index.ts";
import { codebuddy } from "./harnesses/codebuddy/index.ts";
import { codebuff } from "./harnesses/codebuff/index.ts";
import { codex } from "./harnesses/codex/index.ts";
import { commandCode } from "./harnesses/commandcode/index.ts";
import { continueDev } from "./harnesses/continue/index.ts";
import { copilot } from "./harnesses/copilot/index.ts";
import { cowork } from "./harnesses/cowork/index.ts";
import { crush } from "./harnesses/crush/index.ts";
import { cursor } from "./harnesses/cursor/index.ts";
import { deepAgents } from "./harnesses/deepagents/index.ts";
import { devin } from "./harnesses/devin/index.ts";
import { droid } from "./harnesses/droid/index.ts";
import { dsh } from "./harnesses/dsh/index.ts";
import { forge } from "./harnesses/forge/index.ts";
import { gemini } from "./harnesses/gemini/index.ts";
import { goose } from "./harnesses/goose/index.ts";
import { gptme } from "./harnesses/gptme/index.ts";
import { grok } from "./harnesses/grok/index.ts";
import { hermes } from "./harnesses/hermes/index.ts";
import { jetbrains } from "./harnesses/jetbrains/index.ts";
import { junie } from "./harnesses/junie/index.ts";
import { kilo } from "./harnesses/kilo/index.ts";
import { kimi } from "./harnesses/kimi/index.ts";
import { kiro } from "./harnesses/kiro/index.ts";
import { mimo } from "./harnesses/mimo/index.ts";
import { omo } from "./harnesses/omo/index.ts";
import { omp } from "./harnesses/omp/index.ts";
import { openclaw } from "./harnesses/openclaw/index.ts";
import { opencode } from "./harnesses/opencode/index.ts";
import { openhands } from "./harnesses/openhands/index.ts";
import { pi } from "./harnesses/pi/index.ts";
import { qoder } from "./harnesses/qoder/index.ts";
import { qwen } from "./harnesses/qwen/index.ts";
import { trae } from "./harnesses/trae/index.ts";
import { vibe } from "./harnesses/vibe/index.ts";
import { vscode } from "./harnesses/vscode/index.ts";
import { warp } from "./harnesses/warp/index.ts";
import { zed } from "./harnesses/zed/index.ts";
import type { Adapter } from "./types.ts";

/** The harnesses whose transcripts are discovered on disk. */
export const ADAPTERS: Adapter[] = [
  claude,
  codex,
  gemini,
  pi,
  omo,
  opencode,
  goose,
  grok,
  kilo,
  copilot,
  qwen,
  cline,
  continueDev,
  cursor,
  kimi,
  crush,
  droid,
  amp,
  aider,
  vscode,
  antigravity,
  kiro,
  zed,
  junie,
  warp,
  codebuddy,
  hermes,
  omp,
  openclaw,
  vibe,
  cowork,
  qoder,
  trae,
  gptme,
  openhands,
  dsh,
  auggie,
  devin,
  codebuff,
  forge,
  mimo,
  jetbrains,
  commandCode,
  deepAgents,
];

/** Those, and the services whose exports are imported: every value of a session's `harness` that hark can parse. */
export const ALL_ADAPTERS: Adapter[] = [...ADAPTERS, ...CHAT_EXPORT_ADAPTERS];

/** Matches `name` against names and aliases. */
export function findAdapter(name: string): Adapter | undefined {
  return ALL_ADAPTERS.find((adapter) => adapter.name === name || adapter.aliases?.includes(name));
}

export function getAdapter(name: string): Adapter {
  const adapter = findAdapter(name);
  if (!adapter) throw new Error(`this version of hark has no adapter for harness "${name}"`);
  return adapter;
}
