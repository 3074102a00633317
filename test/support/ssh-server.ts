/**
 * A real sshd on 127.0.0.1, with its own keys and configuration. ssh and sshd take the home directory from the passwd
 * entry, so every path that they would read there is overridden, and each command is forced into a scratch home.
 */
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { join } from "node:path";

const SSHD = "/usr/sbin/sshd";
/** As root, Debian's sshd requires this directory, which its service would create. */
const PRIVILEGE_SEPARATION_DIRECTORY = "/run/sshd";

/** The benchmark runs without a PATH. */
const findTool = (name: string) => Bun.which(name, { PATH: process.env.PATH ?? "/usr/bin:/bin" });

export const isSshMissing = !existsSync(SSHD) || ["ssh", "ssh-keygen", "rsync"].some((tool) => !findTool(tool));

const writeScript = (path: string, body: string) => writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });

function linkTools(directory: string, tools: string[]) {
  mkdirSync(directory, { recursive: true });
  for (const tool of tools) symlinkSync(findTool(tool) as string, join(directory, tool));
}

async function listenOnLoopback(server: Server) {
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return (server.address() as AddressInfo).port;
}

async function findClosedPort() {
  const server = createServer();
  const port = await listenOnLoopback(server);
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** `directory` is empty. The server's `home` starts without hark: `installHark` adds it. */
export async function startSshServer(directory: string) {
  const getPath = (name: string) => join(directory, name);
  const home = getPath("home");
  mkdirSync(home);
  for (const name of ["host_key", "client_key"]) {
    const keygen = findTool("ssh-keygen") as string;
    Bun.spawnSync([keygen, "-q", "-t", "ed25519", "-N", "", "-f", getPath(name)], { env: { HOME: directory } });
  }
  linkTools(getPath("server-bin"), ["sh", "rsync"]);
  const variables = `HOME=${home} PATH=${getPath("server-bin")} SHELL=/bin/sh TZ=UTC HARK_NO_SKILLS=1 HARK_NO_RETENTION_FIX=1 HARK_NO_DAILY=1`;
  writeScript(
    getPath("run-command"),
    `cd ${home} && exec /usr/bin/env -i ${variables} /bin/sh -c "$SSH_ORIGINAL_COMMAND"`,
  );
  if (process.platform === "linux" && process.getuid?.() === 0)
    mkdirSync(PRIVILEGE_SEPARATION_DIRECTORY, { recursive: true });

  const sshdPort = await findClosedPort();
  writeFileSync(
    getPath("sshd_config"),
    `ListenAddress 127.0.0.1:${sshdPort}
HostKey ${getPath("host_key")}
AuthorizedKeysFile ${getPath("client_key.pub")}
PidFile none
StrictModes no
PermitUserRC no
SetEnv HOME=${home} ZDOTDIR=${home}
ForceCommand ${getPath("run-command")}
KexAlgorithms curve25519-sha256
PasswordAuthentication no
KbdInteractiveAuthentication no
`,
  );
  const sshd = Bun.spawn([SSHD, "-D", "-f", getPath("sshd_config"), "-E", getPath("sshd.log")], { env: {} });
  while (!(existsSync(getPath("sshd.log")) && readFileSync(getPath("sshd.log"), "utf8").includes("Server listening"))) {
    if (sshd.exitCode !== null) throw new Error(`sshd exited: ${readFileSync(getPath("sshd.log"), "utf8")}`);
    await Bun.sleep(10);
  }

  /** What passed through the proxy in front of sshd. A connection is closed once it has received `maxConnectionBytes`. */
  const traffic = { connectionCount: 0, receivedBytes: 0, maxConnectionBytes: Infinity };
  const proxy = createServer((client) => {
    const upstream = connect(sshdPort, "127.0.0.1");
    const closeBoth = () => void [client.destroy(), upstream.destroy()];
    let connectionBytes = 0;
    traffic.connectionCount++;
    for (const socket of [client, upstream]) socket.setNoDelay().on("error", closeBoth);
    client.pipe(upstream).pipe(client);
    upstream.on("data", ({ length }: Buffer) => {
      traffic.receivedBytes += length;
      connectionBytes += length;
      if (connectionBytes > traffic.maxConnectionBytes) closeBoth();
    });
  });
  const proxyPort = await listenOnLoopback(proxy);

  writeFileSync(getPath("known_hosts"), `server ${readFileSync(getPath("host_key.pub"))}`);
  writeFileSync(
    getPath("ssh_config"),
    `Host down
  Port ${await findClosedPort()}
Host unknown-key
  HostKeyAlias unknown-key
Host *
  HostName 127.0.0.1
  Port ${proxyPort}
  HostKeyAlias server
  IdentityFile ${getPath("client_key")}
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile ${getPath("known_hosts")}
  GlobalKnownHostsFile /dev/null
`,
  );
  const clientPath = getPath("client-bin");
  linkTools(clientPath, ["rsync"]);
  writeScript(join(clientPath, "ssh"), `exec ${findTool("ssh")} -F ${getPath("ssh_config")} "$@"`);

  return {
    home,
    traffic,
    /** A PATH with rsync, and an ssh for which `down` is a closed port, `unknown-key` is not in known_hosts, and any other name is this server. */
    clientPath,
    /** Uses the install script's directory, which is not on the PATH of an ssh command. */
    installHark(binary: string) {
      mkdirSync(join(home, ".local/bin"), { recursive: true });
      symlinkSync(binary, join(home, ".local/bin/hark"));
    },
    async stop() {
      proxy.close();
      sshd.kill();
      await sshd.exited;
    },
  };
}
