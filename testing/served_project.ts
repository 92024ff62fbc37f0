// A server for --serve, and a log of requests for it.
import { readFileSync } from "node:fs";

/** It notes its pid and every request. An order takes `ORDER_MS`, and exports take 250 ms each, one at a time. */
export const SERVER = `import { appendFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
const ORDER_MS = 5;
let [count, exported] = [0, Promise.resolve()];
createServer(async (request, response) => {
  const { method, url, headers } = request;
  appendFileSync("got", JSON.stringify({ method, url, headers, body: await text(request), atMs: Date.now() }) + "\\n");
  count++;
  if (url === "/die" && count > 20) process.exit(console.error("out of luck") ?? 1);
  if (url === "/export") await (exported = exported.then(() => sleep(250)));
  await sleep(url.startsWith("/orders") ? ORDER_MS : 5);
  response.writeHead(url === "/late" && count < 3 ? 503 : 200).end(JSON.stringify({ url }));
}).listen(process.env.PORT, "127.0.0.1", () => writeFileSync("pid", String(process.pid)));`;

/** In the combined format. */
export function logOf(requests: string[]): string {
  return requests.map((one) => `192.0.2.1 - - [05/Oct/2026:09:30:00 +0000] "${one} HTTP/1.1" 200 2 "-" "-"\n`).join("");
}

/** One that has ended and waits to be reaped is not. */
export function isAlive(pid: string): boolean {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
