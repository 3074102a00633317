/** Packs a skill as a tar archive. Skillflag's digest needs identical bytes on every run, so all metadata is fixed. */
import { createTar } from "nanotar";

export function createSkillTar(skillId: string, skillText: string): Uint8Array {
  const entries = [
    { name: `${skillId}/`, attrs: { mode: "755" } },
    { name: `${skillId}/SKILL.md`, data: skillText, attrs: { mode: "644" } },
  ];
  return createTar(entries, { attrs: { mtime: 0, uid: 0, gid: 0 } });
}
