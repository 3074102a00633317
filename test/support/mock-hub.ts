/** A Hugging Face hub on loopback. `paths` records each request. */
export function startMockHub(respond: (request: Request) => Response) {
  const paths: string[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      paths.push(new URL(request.url).pathname);
      return respond(request);
    },
  });
  return { paths, env: { HF_ENDPOINT: server.url.href }, [Symbol.asyncDispose]: () => server.stop(true) };
}
