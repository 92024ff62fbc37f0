// A body in a plain loop, on V8's own settings. It runs for 5 s and says so, and then counts its CPU time until asked.
import { setImmediate } from "node:timers/promises";
import type { callOf } from "../../real/bodies.ts";

const WARMUP_MS = 5000;
const TURN_MS = 100;

const [url, body] = process.argv.slice(2);
const call: Awaited<ReturnType<typeof callOf>> = await (await import(url)).callOf(body, 0, 1);

async function loop(timeMs: number): Promise<number> {
  const fromMs = performance.now();
  let calls = 0;
  for (; performance.now() - fromMs < timeMs; calls++) {
    const right = call();
    if (!(right instanceof Promise ? await right : right)) throw new Error(`${body} gave a wrong result`);
  }
  return calls;
}

await loop(WARMUP_MS);
let asked = false;
process.once("message", () => {
  asked = true;
});
process.send?.("warm");
const before = process.cpuUsage();
let calls = 0;
while (!asked) {
  calls += await loop(TURN_MS);
  await setImmediate();
}
const { user, system } = process.cpuUsage(before);
process.send?.((1000 * (user + system)) / calls);
