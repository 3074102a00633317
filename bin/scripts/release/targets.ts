/** The platforms that a release is built for. */
import { getRuntimePackage } from "../../npm/pinned-bun.js";

export interface Target {
  /** As in the archive's name, and in Bun's `--target` after `bun-`. */
  name: string;
  system: "linux" | "darwin" | "windows";
  /** The npm package that holds Bun for it. */
  runtime: string;
}

export const TARGETS: readonly Target[] = [
  { name: "linux-x64", system: "linux", runtime: "@oven/bun-linux-x64" },
  { name: "linux-arm64", system: "linux", runtime: "@oven/bun-linux-aarch64" },
  { name: "linux-x64-musl", system: "linux", runtime: "@oven/bun-linux-x64-musl" },
  { name: "linux-arm64-musl", system: "linux", runtime: "@oven/bun-linux-aarch64-musl" },
  { name: "darwin-arm64", system: "darwin", runtime: "@oven/bun-darwin-aarch64" },
  { name: "darwin-x64", system: "darwin", runtime: "@oven/bun-darwin-x64" },
  { name: "windows-x64", system: "windows", runtime: "@oven/bun-windows-x64" },
];

/** Bun compiles to machine code only for the platform that it runs on. */
export const isHostTarget = ({ runtime }: Target): boolean => runtime === getRuntimePackage();

export const getArchiveName = ({ name, system }: Target): string =>
  `hark-${name}.${system === "windows" ? "zip" : "tar.gz"}`;

export const getExecutableName = (program: string, { system }: Target): string =>
  system === "windows" ? `${program}.exe` : program;

export function getTarget(name: string): Target {
  const target = TARGETS.find((candidate) => candidate.name === name);
  if (!target) throw new Error(`no target "${name}"; there are ${TARGETS.map(({ name }) => name).join(", ")}`);
  return target;
}
