import { once } from "node:events";
import { createServer, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { InputError, messageOf } from "../../engine/base/errors.ts";

export interface Address {
  host: string;
  port: number;
}

export function reply(response: ServerResponse, type: string, body: string, status = 200): void {
  response
    .writeHead(status, { "content-type": `${type}; charset=utf-8`, "x-content-type-options": "nosniff" })
    .end(body);
}

type Routes = Record<string, (response: ServerResponse, query: URLSearchParams) => unknown>;

export async function serve({ host, port }: Address, routes: Routes): Promise<{ url: string; server: Server }> {
  const server = createServer(async (request, response) => {
    try {
      const { pathname, searchParams } = new URL(request.url ?? "/", "http://weir");
      // A web page can reach a local port by pointing a name of its own at it.
      const foreign =
        host === "127.0.0.1" && !/^(127\.0\.0\.1|localhost)(:|$)/.test(request.headers.host ?? "localhost");
      if (foreign)
        reply(response, "text/plain", "Ask for it as 127.0.0.1 or localhost, or listen on HOST:PORT.\n", 403);
      else if (Object.hasOwn(routes, pathname)) await routes[pathname](response, searchParams);
      else reply(response, "text/plain", `There is only: ${Object.keys(routes).join(", ")}\n`, 404);
    } catch (thrown) {
      reply(response, "text/plain", `${messageOf(thrown)}\n`, thrown instanceof InputError ? 400 : 500);
    }
  });
  await once(server.listen(port, host), "listening").catch((thrown) => {
    throw new InputError(`Cannot listen on ${host}:${port}: ${messageOf(thrown)}. Choose another port, or 0 for any.`);
  });
  return { server, url: `http://${host}:${(server.address() as AddressInfo).port}` };
}
