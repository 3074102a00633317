/** The only test that uses the network. HF_HUB_OFFLINE=1 skips it. */
import { expect, test } from "bun:test";
import { writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory, listSessions } from "../support/hark.ts";
import { buildExchange, setUpAndEmbed } from "../support/semantic.ts";

const createTempDirectory = createTempDirectoryFactory();
const NETWORK_VARIABLE =
  /^(?:HF_HUB_\w+|HF_ENDPOINT|NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR)|(?:HTTPS?|NO)_PROXY|SYSTEMROOT)$/i;
const DOWNLOAD_TIMEOUT_MS = 600_000;

const CASES = [
  {
    paraphrase: "browser hammering our backend too frequently",
    reply: "The dashboard polled the API every 200 ms, which overloaded the server. It now uses a websocket.",
  },
  {
    paraphrase: "people getting signed out unexpectedly",
    reply: "The session cookie expired after five minutes, so users had to log in again. Its lifetime is now a week.",
  },
  {
    paraphrase: "photos take ages before appearing",
    reply: "Images loaded slowly because the gallery sent full-size JPEG files. It now serves thumbnails.",
  },
];

test.skipIf(Boolean(process.env.HF_HUB_OFFLINE))(
  "--setup downloads the default model, which finds sessions from paraphrases",
  async () => {
    const home = createTempDirectory();
    const ids = CASES.map(({ reply }) => writeClaudeSession(home, { steps: buildExchange("Please fix it", reply) }).id);
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => NETWORK_VARIABLE.test(name)));
    expect(await setUpAndEmbed(home, [], env)).toContain("all-MiniLM-L6-v2, built in");
    for (const [index, { paraphrase, reply }] of CASES.entries()) {
      const [firstSession] = await listSessions(home, [paraphrase]);
      expect(firstSession).toMatchObject({ id: ids[index], match: "semantic" });
      expect(firstSession.hits[0].snippet).toBe(reply);
    }
  },
  DOWNLOAD_TIMEOUT_MS,
);
