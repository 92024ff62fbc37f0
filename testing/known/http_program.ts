// The known service behind HTTP. It takes its truth as JSON, and prints its port.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { knownService } from "./service.ts";

const serve = knownService(JSON.parse(process.argv[2]));
const server = createServer(async (request, response) => {
  const row = await json(request).catch(() => undefined);
  response.statusCode = row === undefined ? 400 : await serve();
  response.end(JSON.stringify(row));
});
server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }, () => console.log((server.address() as AddressInfo).port));
