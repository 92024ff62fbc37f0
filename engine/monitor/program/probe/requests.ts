// Who a round trip is for. A pool writes in the name of whoever gave the connection back, so the write does not say.
// But the first promise that a reply settles, of those that were made before its write, is its caller's.
// Hooks on promises are costly, so they are on in bursts, which follow a few requests of each route.
import { AsyncLocalStorage } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import type { IncomingMessage, ServerResponse } from "node:http";
import { promiseHooks } from "node:v8";
import type { Row } from "../../../formats/program.ts";
import { routeNamer } from "../../../load/routes/route_names.ts";
import { rowOf } from "./counters.ts";
import { callingLine } from "./lines.ts";
import type { RoundTrip } from "./sockets.ts";
import { watchWork } from "./thread_pool.ts";

const BURST = { admitsMs: 100, longestMs: 4000, ofARoute: 6, stacks: 1500 };
/** A loop that is always busy rests so many times as long as the burst took. An idle one hardly rests. */
const REST = { factor: 60, longestMs: 8000 };
/** A process that has had no request for this long is taken for a script. */
const QUIET_MS = 2000;

/** A request that is followed, or the work outside any. */
interface Caller {
  route: string;
  calls: { remote: string; line: string; busyMs: number; queuedMs: number }[];
  claimed?: RoundTrip;
}

interface Burst {
  fromMs: number;
  stacks: number;
  open: Map<IncomingMessage, Caller>;
  admitted: Map<string, number>;
  script: Caller | undefined;
  stop(): void;
}

class Given {
  constructor(object: object) {
    // biome-ignore lint/correctness/noConstructorReturn: a subclass's fields then go on this object
    return object;
  }
}

/** A request's route, in a private field that the program cannot see. A WeakMap would cost the collector far more. */
class Routed extends Given {
  #route: Row<"routes"> | undefined;

  static set(request: object, route: Row<"routes">): void {
    (#route in request ? request : new Routed(request)).#route = route;
  }

  static get(request: object): Row<"routes"> | undefined {
    return #route in request ? request.#route : undefined;
  }
}

const context = new AsyncLocalStorage<Caller | undefined>();
const awaited = new WeakMap<object, { caller: Caller; line: string; madeMs: number }>();
let burst: Burst | undefined;
let nextBurstMs = 0;
let lastRequestMs = Number.NEGATIVE_INFINITY;
let hasNewRequests = false;
let reply: RoundTrip | undefined;

function made(promise: object): void {
  const caller = context.getStore() ?? burst?.script;
  if (caller === undefined || burst === undefined || burst.stacks >= BURST.stacks) return;
  burst.stacks++;
  const line = callingLine(made);
  if (line !== undefined) awaited.set(promise, { caller, line, madeMs: performance.now() });
}

function settled(promise: object): void {
  const call = reply && awaited.get(promise);
  if (reply === undefined || call === undefined || call.caller.claimed === reply) return;
  if (call.madeMs > reply.writtenMs && !reply.isShared) return;
  const fromMs = reply.isShared ? call.madeMs : reply.writtenMs;
  call.caller.claimed = reply;
  const { line, madeMs } = call;
  call.caller.calls.push({ remote: reply.remote, line, busyMs: performance.now() - fromMs, queuedMs: fromMs - madeMs });
}

function count({ route, calls }: Caller): void {
  for (const { remote, line, busyMs, queuedMs } of calls.splice(0)) {
    const row = rowOf("calls", { remote, route, line });
    row.round_trips++;
    row.busy_ms += busyMs;
    row.queued_ms += queuedMs;
  }
}

/** A reply's promises are settled before the loop's next immediate. */
export function onReply(trip: RoundTrip): void {
  if (burst === undefined) return;
  if (reply === undefined) setImmediate(() => (reply = undefined)).unref();
  reply = trip;
}

function begin(nowMs: number): Burst {
  const stopPromises = promiseHooks.createHook({ init: made, settled });
  const stopWork = watchWork();
  const loop = performance.eventLoopUtilization();
  function stop(): void {
    stopPromises();
    stopWork();
    context.disable();
    const { active, utilization } = performance.eventLoopUtilization(loop);
    // Loading a program keeps its loop busy, and a short watch must not be spent resting from that.
    const ageMs = performance.now();
    nextBurstMs = ageMs + Math.min(REST.longestMs, ageMs / 3, REST.factor * active * utilization);
    burst = undefined;
  }
  const script = nowMs - lastRequestMs > QUIET_MS ? { route: "", calls: [] } : undefined;
  return { fromMs: nowMs, stacks: 0, open: new Map(), admitted: new Map(), script, stop };
}

export const isServer = (): boolean => Number.isFinite(lastRequestMs);

/** Begins and ends bursts. */
export function pulse(nowMs: number): void {
  if (hasNewRequests) lastRequestMs = nowMs;
  hasNewRequests = false;
  if (burst === undefined) {
    if (nowMs >= nextBurstMs) burst = begin(nowMs);
    return;
  }
  const { script, open, stacks, fromMs } = burst;
  const isWaiting = script ? stacks < BURST.stacks || script.calls.length > 0 : open.size > 0;
  if (script) count(script);
  if (nowMs - fromMs >= (isWaiting ? BURST.longestMs : BURST.admitsMs)) burst.stop();
}

function admit(request: IncomingMessage, route: string, own: Burst): void {
  const admitted = own.admitted.get(route) ?? 0;
  own.script = undefined;
  const caller = admitted < BURST.ofARoute && own.stacks < BURST.stacks ? { route, calls: [] } : undefined;
  context.enterWith(caller);
  if (caller === undefined) return;
  own.admitted.set(route, admitted + 1);
  own.open.set(request, caller);
}

/** `patterns` name routes. */
export function watchRequests(patterns: string[]): void {
  const nameOf = routeNamer(patterns);
  subscribe("http.server.request.start", (message) => {
    const { request } = message as { request: IncomingMessage };
    const route = rowOf("routes", { name: nameOf(String(request.method), String(request.url)) });
    route.started++;
    Routed.set(request, route);
    hasNewRequests = true;
    if (burst) admit(request, route.name, burst);
  });
  subscribe("http.server.response.finish", (message) => {
    const { request, response } = message as { request: IncomingMessage; response: ServerResponse };
    const route = Routed.get(request);
    if (route === undefined) return;
    route.finished++;
    if (response.statusCode >= 400) route.failed++;
    const caller = burst?.open.get(request);
    if (caller === undefined) return;
    burst?.open.delete(request);
    // Past the last stack, its later calls would be missing.
    if (Number(burst?.stacks) >= BURST.stacks) return;
    route.sampled++;
    count(caller);
  });
}
