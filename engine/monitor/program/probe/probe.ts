// Preloaded into each Node process of a command. It keeps its counters in a file, and holds no process open.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isMainThread } from "node:worker_threads";
import { countersAsJson, rowOf } from "./counters.ts";
import { watchFunctions } from "./functions.ts";
import { onReply, pulse, watchRequests } from "./requests.ts";
import { bookRoundTrips, watchSockets } from "./sockets.ts";
import { checkPool } from "./thread_pool.ts";

const PULSE_MS = 50;
const STALL_MS = 100;
const WRITE_MS = 240;
const PROFILE_MS = 1000;
const LAUNCHER = /\/(npm|npx|yarn|pnpm|corepack)(-cli|-[\d.]+)?(\.c?js)?$/;

function start({ folder, routes }: { folder: string; routes: string[] }): void {
  const loop = rowOf("loops", { name: String(process.pid) });
  const path = join(folder, `${process.pid}.json`);
  const countFunctions = watchFunctions();
  const last = { pulseMs: performance.now(), writeMs: 0, profileMs: 0, busyMs: 0 };
  const startMs = performance.now();

  function write(nowMs: number): void {
    last.writeMs = nowMs;
    bookRoundTrips(nowMs);
    try {
      writeFileSync(`${path}.part`, countersAsJson());
      renameSync(`${path}.part`, path);
    } catch {
      // Weir has ended, and the program goes on.
    }
  }

  function tick(isLast: boolean): void {
    const nowMs = performance.now();
    loop.clock_ms = nowMs - startMs;
    loop.busy_ms = loop.clock_ms - performance.nodeTiming.idleTime;
    const lateMs = Math.min(nowMs - last.pulseMs - PULSE_MS, loop.busy_ms - last.busyMs);
    // The first pulse comes after the program has been loaded.
    if (lateMs >= STALL_MS && last.busyMs > 0) {
      loop.stalls++;
      loop.stalled_ms += lateMs;
    }
    Object.assign(last, { pulseMs: nowMs, busyMs: loop.busy_ms });
    pulse(nowMs);
    if (!isLast) checkPool(nowMs);
    if (isLast || nowMs - last.profileMs >= PROFILE_MS) {
      countFunctions();
      last.profileMs = nowMs;
    }
    if (isLast || nowMs - last.writeMs >= WRITE_MS) write(nowMs);
  }

  watchSockets(onReply);
  watchRequests(routes);
  pulse(startMs);
  write(startMs);
  setInterval(tick, PULSE_MS, false).unref();
  process.on("exit", () => tick(true));
}

const settings = process.env.WEIR_PROBE;
if (settings && isMainThread && !LAUNCHER.test(process.argv[1] ?? "")) start(JSON.parse(settings));
