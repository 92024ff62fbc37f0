// Takes orders over HTTP. Each holds one of four database connections for 10 ms, so it serves at most 400 a second.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const connections = Array.from({ length: 4 }, () => Promise.resolve());
let turn = 0;

function store(order) {
  const at = turn++ % connections.length;
  connections[at] = connections[at].then(() => sleep(10, order.id));
  return connections[at];
}

createServer(async (request, response) => {
  try {
    response.end(JSON.stringify({ stored: await store(await json(request)) }));
  } catch {
    response.writeHead(400).end();
  }
}).listen(Number(process.argv[2]), "127.0.0.1");
