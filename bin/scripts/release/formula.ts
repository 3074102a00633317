/** The Homebrew formula of one release. */
import { description, license, version } from "../../../package.json";
import { getArchiveName, getTarget, type Target } from "./targets.ts";

const BLOCKS = {
  on_macos: { on_arm: "darwin-arm64", on_intel: "darwin-x64" },
  on_linux: { on_arm: "linux-arm64", on_intel: "linux-x64" },
};

/** `checksums` has a SHA-256 for each target that was built; the formula offers only those. */
export function renderFormula(homepage: string, checksums: Map<Target, string>): string {
  const renderDownload = ([block, name]: [string, string]): string => {
    const target = getTarget(name);
    if (!checksums.has(target)) return "";
    return `    ${block} do
      url "${homepage}/releases/download/v${version}/${getArchiveName(target)}"
      sha256 "${checksums.get(target)}"
    end\n`;
  };
  const systems = Object.entries(BLOCKS).map(([block, architectures]) => {
    const downloads = Object.entries(architectures).map(renderDownload).join("");
    return downloads && `  ${block} do\n${downloads}  end\n\n`;
  });
  return `class Hark < Formula
  desc "${description}"
  homepage "${homepage}"
  version "${version}"
  license "${license}"

${systems.join("")}  def install
    bin.install "hark"
    generate_completions_from_executable(bin/"hark", "--completions")
  end

  test do
    ENV["HARK_NO_DAILY"] = "1"
    ENV["HARK_ARCHIVE"] = "off"
    assert_match version.to_s, shell_output("#{bin}/hark --version")

    project = testpath/".claude/projects/-app"
    project.mkpath
    (project/"0a1b2c3d-0000-4000-8000-000000000000.jsonl").write <<~JSON
      {"type":"user","uuid":"1","cwd":"/app","timestamp":"2026-01-01T12:00:00Z","message":{"content":"brew tea"}}
    JSON
    assert_match "ref 0a1b2c3d", shell_output("#{bin}/hark --exit-code brewing")
  end
end
`;
}
