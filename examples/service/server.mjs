// A shop. Its orders are quick, but it makes one export at a time, in 200 ms, so it serves at most five a second.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const ORDER_MS = 10;
const SEARCH_MS = 20;
const EXPORT_MS = 200;
let lastExport = Promise.resolve();

function answer({ pathname, searchParams }) {
  if (pathname.startsWith("/orders/")) return sleep(ORDER_MS, { id: pathname.split("/")[2] });
  if (pathname === "/search") return sleep(SEARCH_MS, { found: [searchParams.get("q")] });
  if (pathname !== "/export") return undefined;
  lastExport = lastExport.then(() => sleep(EXPORT_MS, { exported: true }));
  return lastExport;
}

createServer(async (request, response) => {
  const body = await answer(new URL(request.url, "http://shop"));
  response.writeHead(body ? 200 : 404).end(JSON.stringify(body));
}).listen(Number(process.env.PORT), "127.0.0.1");
