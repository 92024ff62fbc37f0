// tcp://HOST:PORT sends lines and reads lines. With ?out=PORT they come back on a second port, and with ?listen
// the target connects to Weir.

import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { InputError, messageOf, RunFailure } from "../base/errors.ts";
import type { OpenTarget } from "../load/target.ts";
import { lineSender, readLines } from "./lines.ts";

async function socketAt(host: string, port: number, listens: boolean, timeoutMs: number): Promise<Socket> {
  const signal = AbortSignal.timeout(timeoutMs);
  const server = listens ? createServer().listen(port, host) : undefined;
  try {
    const socket: Socket = server ? (await once(server, "connection", { signal }))[0] : connect(port, host);
    if (!server) await once(socket, "connect", { signal });
    return socket.setNoDelay(true);
  } catch (thrown) {
    const cause = signal.aborted ? `no connection within ${timeoutMs / 1000} s` : messageOf(thrown);
    throw new RunFailure(
      `cannot ${listens ? "listen on" : "connect to"} ${host}:${port} (${cause}). Start the target, or check the address`,
    );
  } finally {
    server?.close();
  }
}

export function tcpTarget(url: URL, timeoutMs: number): OpenTarget {
  const ports = [url.port, url.searchParams.get("out") ?? []].flat().map(Number);
  const unknown = [...url.searchParams.keys()].some((key) => key !== "out" && key !== "listen");
  if (unknown || ports.some((port) => !(Number.isInteger(port) && port > 0 && port < 65_536))) {
    throw new InputError(
      `Cannot use this address of ${url.host}. Write tcp://HOST:PORT, with ?listen and out=PORT as needed.`,
    );
  }
  return async (listener) => {
    const host = url.hostname.replace(/^\[|\]$/g, "");
    const sockets = await Promise.all(
      ports.map((port) => socketAt(host, port, url.searchParams.has("listen"), timeoutMs)),
    );
    readLines(sockets[sockets.length - 1], listener);
    for (const socket of sockets)
      socket
        .on("error", () => {})
        .on("close", () => listener.closed("closed the connection"))
        .resume();
    return { send: lineSender(sockets[0]), stop: async () => sockets.map((socket) => socket.destroy()) };
  };
}
