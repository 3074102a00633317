/** `--skill`, as the Skillflag convention has it: data alone on standard output, and exit 1 for any error. */
import { version } from "../../../package.json";
import { getStableArgv } from "../../core/executable.ts";
import { SKILL_ID } from "../../core/self-invocation.ts";
import { applyExplicitChanges } from "../../integrations/change.ts";
import { setUpSkills } from "../../integrations/setup.ts";
import { appendChecksum } from "../../integrations/skills/skill-file.ts";
import { renderSkill, SKILL_DESCRIPTION } from "../../integrations/skills/skill-texts.ts";
import { createSkillTar } from "../../integrations/skills/tar.ts";
import { getErrorMessage } from "../../lib/errors.ts";
import { logMessage } from "../../lib/log.ts";
import { hasBlockedStep } from "../../render/checklist.ts";
import { printChecklist } from "../checklist.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { printJson, printLines, printOutput } from "../terminal.ts";

const SKILLFLAG_ERROR = 1;

const buildSkillText = (): string => appendChecksum(renderSkill(getStableArgv()));
const buildSkillTar = (): Uint8Array => createSkillTar(SKILL_ID, buildSkillText());

function listSkills({ flags }: CommandContext): void {
  const digest = `sha256:${Bun.SHA256.hash(buildSkillTar(), "hex")}`;
  const skill = { id: SKILL_ID, summary: SKILL_DESCRIPTION, version, files: 1, digest };
  if (flags.json) printJson({ skillflag_version: "0.1", skills: [skill] });
  else printLines(`${SKILL_ID}\t${SKILL_DESCRIPTION}`);
}

async function installSkill(context: CommandContext): Promise<void> {
  const steps = await applyExplicitChanges(context.app.environment, setUpSkills);
  printChecklist(context, steps);
  if (hasBlockedStep(steps)) throw new Error("the skill could not be installed everywhere");
}

const ACTIONS = new Map<string, (context: CommandContext) => unknown>([
  ["show", () => printOutput(buildSkillText())],
  ["list", listSkills],
  ["export", () => printOutput(buildSkillTar())],
  ["install", installSkill],
]);

export async function runCommand(context: CommandContext): Promise<number> {
  const [name = "show", ...ids] = context.words;
  try {
    const action = ACTIONS.get(name);
    if (!action) throw new Error(`--skill takes one of ${[...ACTIONS.keys()].join(", ")}, not "${name}"`);
    const unknownId = ids.find((id) => id !== SKILL_ID);
    if (unknownId !== undefined) throw new Error(`there is no skill "${unknownId}"; the only one is ${SKILL_ID}`);
    await action(context);
    return EXIT.ok;
  } catch (error) {
    logMessage("error", getErrorMessage(error));
    return SKILLFLAG_ERROR;
  }
}
