// @ts-check
/**
 * Makes `npm install -g GIT_URL` work, and does nothing at any other time.
 *
 * npm prepares a git package that has a `build` script by running `npm install` in a temporary clone. That run
 * inherits -g, so it replaces the half-installed package and its dependencies with a link to the clone, which is
 * then deleted. As the `prepare` script, this restores a real directory that contains the dependencies.
 */
import { execSync } from "node:child_process";
import { cpSync, existsSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { npm_config_global: isGlobal, _PACOTE_NO_PREPARE_: isPreparingClone } = process.env;

if (isGlobal && isPreparingClone) {
  const installed = join(execSync("npm root --global", { encoding: "utf8" }).trim(), "hark");
  if (existsSync(installed) && realpathSync(installed) === realpathSync(".")) {
    unlinkSync(installed);
    // The outer npm runs the dependencies' install scripts afterwards.
    execSync(
      "npm ci --global=false --prefix=. --omit=dev --include=optional --ignore-scripts --no-bin-links --no-audit",
    );
    cpSync("node_modules", join(installed, "node_modules"), { recursive: true });
  }
}
