// Whether a body's work goes on after its call has ended, where no clock sees it.

// Taken before the benchmark loads, since it may install fake timers.
const { setImmediate, setTimeout } = globalThis;
const nowMs = performance.now.bind(performance);

/** Every one of them must leave work behind, so that one late callback on a busy host is no finding. */
const BURSTS = 3;
const BURST = { leastCalls: 3, mostCalls: 200, leastMs: 2 };
const LISTENING_MS = 30;
/** Closing a stream or a file may trail an honest call, but not for this many times the call's own time. */
const TRAILING_CALLS = 2;
const LEAST_TRAILING_MS = 0.1;

type Resource = { hasRef?(): boolean };

interface Burst {
  calls: number;
  /** The quickest, since a busy host can hold any call up. */
  callMs: number;
  /** Timers that outlived their call, kept the process alive, and were not cleared. */
  timers: number;
  /** From the last call's end to the last callback of a kind that the calls had left waiting. */
  trailingMs: number;
}

async function watchBurst(
  call: (input: unknown) => unknown,
  nextInput: () => unknown,
  timesDeferredWork: boolean,
): Promise<Burst> {
  const { createHook, executionAsyncId, executionAsyncResource, AsyncResource } =
    process.getBuiltinModule("node:async_hooks");
  const scope = new AsyncResource("weir");
  const ours = new Set([scope.asyncId()]);
  const waiting = new Map<number, Resource>();
  const waitingTimers = new Map<number, Resource>();
  const leftTimers = new Set<number>();
  let lateKinds = new Set<unknown>();
  let lastMs = 0;
  const hook = createHook({
    init(id, type, _, resource) {
      if (!ours.has(executionAsyncId())) return;
      ours.add(id);
      (type === "Timeout" ? waitingTimers : waiting).set(id, resource);
    },
    after(id) {
      // By kind, since these calls' own callbacks may wait behind thousands that the measuring left.
      if (lateKinds.has(executionAsyncResource().constructor)) lastMs = nowMs();
      waitingTimers.delete(id);
    },
    promiseResolve: (id) => waiting.delete(id),
    destroy(id) {
      waiting.delete(id);
      if (waitingTimers.delete(id)) leftTimers.delete(id);
    },
  }).enable();

  let calls = 0;
  let spentMs = 0;
  let callMs = Number.POSITIVE_INFINITY;
  let endMs = 0;
  while (calls < BURST.leastCalls || (calls < BURST.mostCalls && spentMs < BURST.leastMs)) {
    const input = await nextInput();
    const fromMs = nowMs();
    const result = scope.runInAsyncScope(call, undefined, input);
    if (typeof Object(result).then === "function") await result;
    endMs = nowMs();
    spentMs += endMs - fromMs;
    callMs = Math.min(callMs, endMs - fromMs);
    calls++;
    for (const [id, timer] of waitingTimers) if (timer.hasRef?.()) leftTimers.add(id);
  }
  // Callbacks, not promises: the watcher's own promises would count as late work.
  await new Promise<void>((resolve) => {
    const end = (): void => {
      hook.disable();
      resolve();
    };
    const listen = (): void => {
      lateKinds = new Set([...waiting.values()].map((resource) => resource.constructor));
      if (waiting.size + leftTimers.size === 0) end();
      else setTimeout(end, LISTENING_MS);
    };
    if (timesDeferredWork) setImmediate(listen);
    else listen();
  });
  return { calls, callMs, timers: leftTimers.size, trailingMs: lastMs - endMs };
}

export async function leavesWorkBehind(
  call: (input: unknown) => unknown,
  nextInput: () => unknown,
  timesDeferredWork: boolean,
): Promise<boolean> {
  for (let burst = 0; burst < BURSTS; burst++) {
    const { calls, callMs, timers, trailingMs } = await watchBurst(call, nextInput, timesDeferredWork);
    // One timer for many calls is a debounce or a batch's flush.
    if (timers < calls && trailingMs < Math.max(LEAST_TRAILING_MS, TRAILING_CALLS * callMs)) return false;
  }
  return true;
}
