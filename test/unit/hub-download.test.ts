import { expect, test } from "bun:test";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { downloadHubFile } from "../../src/embeddings/download.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";
import { startMockHub } from "../support/mock-hub.ts";

const createTempDirectory = createTempDirectoryFactory();
const CONTENT = "model weights";
const FILE = {
  repository: "owner/model",
  revision: "abc",
  path: "model.onnx",
  byteCount: CONTENT.length,
  sha256: Bun.SHA256.hash(CONTENT, "hex"),
};

function respondWithRange({ headers }: Request) {
  const offset = Number(headers.get("Range")?.match(/\d+/)?.[0] ?? 0);
  return new Response(CONTENT.slice(offset), { status: offset > 0 ? 206 : 200 });
}

test("a download follows redirects, has mode 0600, and is repeated only for a corrupt file", async () => {
  await using hub = startMockHub(({ url }) =>
    url.endsWith("/cdn") ? new Response(CONTENT) : Response.redirect("/cdn"),
  );
  const path = join(createTempDirectory(), "model.onnx");
  const reportedBytes: number[] = [];
  const downloadFile = () => downloadHubFile(hub.env, FILE, path, (byteCount) => reportedBytes.push(byteCount));
  await downloadFile();
  await downloadFile();
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(hub.paths).toEqual(["/owner/model/resolve/abc/model.onnx", "/cdn"]);
  expect(reportedBytes).toEqual([CONTENT.length]);
  writeFileSync(path, "corrupt");
  await downloadFile();
  expect(readFileSync(path, "utf8")).toBe(CONTENT);
});

test.each([
  ["is resumed", "model", respondWithRange, 1],
  ["is restarted if the server ignores the range", "model", () => new Response(CONTENT), 1],
  ["is restarted if its bytes are corrupt", "wrong", respondWithRange, 2],
  ["needs no request if it is complete", CONTENT, respondWithRange, 0],
])("an interrupted download %s", async (_, partialContent, respond, requestCount) => {
  await using hub = startMockHub(respond);
  const path = join(createTempDirectory(), "model.onnx");
  writeFileSync(`${path}.partial`, partialContent);
  await downloadHubFile(hub.env, FILE, path);
  expect(readFileSync(path, "utf8")).toBe(CONTENT);
  expect(hub.paths).toHaveLength(requestCount);
  expect(existsSync(`${path}.partial`)).toBe(false);
});

test("a stalled connection times out, and the download continues from its offset", async () => {
  const stalledBody = new ReadableStream({ start: (controller) => controller.enqueue(Buffer.from("model")) });
  await using hub = startMockHub((request) =>
    request.headers.has("Range") ? respondWithRange(request) : new Response(stalledBody),
  );
  const path = join(createTempDirectory(), "model.onnx");
  await downloadHubFile({ ...hub.env, HF_HUB_DOWNLOAD_TIMEOUT: "2" }, FILE, path);
  expect(readFileSync(path, "utf8")).toBe(CONTENT);
  expect(hub.paths).toHaveLength(2);
});
