// Preloaded into each Node process of a command. It keeps its counters in a file, and holds no process open.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isMainThread } from "node:worker_threads";
import { countersAsJson } from "./counters.ts";
import { watchFunctions } from "./functions.ts";
import { bookLoop, loop, PULSE_MS } from "./loop.ts";
import { isServer, onReply, pulse, watchRequests } from "./requests.ts";
import { bookRoundTrips, watchSockets } from "./sockets.ts";
import { checkPool } from "./thread_pool.ts";
import { watchWorkers } from "./workers.ts";

const WRITE_MS = 240;
const TURN_MS = { profiled: 1000, unprofiled: 400 };
const BUSY_SHARE = 0.75;
const IDLE_SHARE = 0.1;
const AFTER_TROUBLE_MS = 10_000;
const LAUNCHER = /\/(npm|npx|yarn|pnpm|corepack)(-cli|-[\d.]+)?(\.c?js)?$/;

function start({ folder, routes }: { folder: string; routes: string[] }): void {
  const path = join(folder, `${process.pid}.json`);
  const countFunctions = watchFunctions();
  const checkWorkers = watchWorkers();
  const last = { writeMs: 0, troubleMs: Number.NEGATIVE_INFINITY };
  let profiled = { ...loop };
  let turnMs = TURN_MS.profiled;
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

  /** A script is always profiled, since it may never yield again. A server is once it is busy or has stalled. */
  function turnProfile(nowMs: number, isLast: boolean): void {
    const busyShare = (loop.busy_ms - profiled.busy_ms) / (loop.clock_ms - profiled.clock_ms);
    if (isServer() && (busyShare >= BUSY_SHARE || loop.stalls > profiled.stalls)) last.troubleMs = nowMs;
    const goesOn = !isLast && (!isServer() || nowMs - last.troubleMs < AFTER_TROUBLE_MS);
    countFunctions(goesOn);
    turnMs = goesOn ? TURN_MS.profiled : TURN_MS.unprofiled;
    checkWorkers(!isServer() && busyShare < IDLE_SHARE);
    profiled = { ...loop };
  }

  function tick(isLast: boolean): void {
    const nowMs = performance.now();
    bookLoop();
    pulse(nowMs);
    if (!isLast) checkPool(nowMs);
    if (isLast || loop.clock_ms - profiled.clock_ms >= turnMs) turnProfile(nowMs, isLast);
    if (isLast || nowMs - last.writeMs >= WRITE_MS) write(nowMs);
  }

  countFunctions(true);
  watchSockets(onReply);
  watchRequests(routes);
  pulse(startMs);
  write(startMs);
  setInterval(tick, PULSE_MS, false).unref();
  process.on("exit", () => tick(true));
}

const settings = process.env.WEIR_PROBE;
// Node's permission model allows no inspector.
const canWatch = isMainThread && !("permission" in process);
if (settings && canWatch && !LAUNCHER.test(process.argv[1] ?? "")) start(JSON.parse(settings));
