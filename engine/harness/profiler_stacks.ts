// Samples the call stacks of every thread during the measured iterations: by time, or by bytes allocated.
import type { HeapTree, Samples, Take, TimeTree } from "../formats/samples.ts";
import { nowUs } from "../runtime/clock.ts";
import { cpuMsByThread, readSystemFile } from "../runtime/usage.ts";
import gcProfiler from "./profiler_gc.ts";
import type { MeterReading } from "./profiler_meter.ts";
import { answered, type Thread, watchThreads } from "./profiler_threads.ts";
import type { Profiler } from "./protocol.ts";
import { registered } from "./registry.ts";

/** V8 keeps each sample of a dead object until the iteration ends, so a shorter interval costs memory. */
const ALLOCATION_SAMPLING = {
  samplingInterval: 65536,
  includeObjectsCollectedByMajorGC: true,
  includeObjectsCollectedByMinorGC: true,
};

/** A sample costs a signal and two wake-ups, also in an idle thread: many threads share one allowance. */
function intervalUsFor(threads: number): number {
  return Math.max(2000, 1000 * threads);
}

/** Puts a frame of a known name under `beforeEach`, by which its samples are left out. */
function markBeforeEach(): void {
  for (const { definition } of registered) {
    const beforeEach = definition?.beforeEach;
    if (beforeEach === undefined) continue;
    definition.beforeEach = function weirUntimed(state) {
      return beforeEach(state);
    };
  }
}

function difference(to: number | null | undefined, from: number | null | undefined): number | null {
  return typeof to === "number" ? to - (from ?? 0) : null;
}

export default function stackProfiler({ by }: { by: "time" | "allocation" }): Profiler {
  const samples: Samples = { operations: 0, timedMs: 0, nativeCpuMs: null, takes: [] };
  const running = new Map<Thread, { from: MeterReading | undefined; fromUs: number }>();
  const stopping: Promise<void>[] = [];
  let measuring = false;
  let windowFromUs = 0;
  let windowToUs = Number.POSITIVE_INFINITY;
  let cpuBefore = new Map<number, number>();

  function start(thread: Thread): Promise<unknown> {
    running.set(thread, { from: undefined, fromUs: nowUs() });
    if (by === "allocation") return thread.post("HeapProfiler.startSampling", ALLOCATION_SAMPLING);
    void thread.post("Profiler.enable");
    const interval = intervalUsFor(threads.filter(({ alive }) => alive).length);
    void thread.post("Profiler.setSamplingInterval", { interval });
    return thread.post("Profiler.start");
  }

  async function stop(thread: Thread): Promise<void> {
    const started = running.get(thread);
    if (started === undefined) return;
    running.delete(thread);
    const { reading, name } = thread;
    const span = { fromUs: Math.max(started.fromUs, windowFromUs), toUs: Math.min(nowUs(), windowToUs) };
    const method = by === "time" ? "Profiler.stop" : "HeapProfiler.stopSampling";
    const answer = await thread.post<{ profile: TimeTree | HeapTree }>(method);
    if (answer === undefined) return;
    const take: Take = {
      thread: name,
      ...span,
      cpuMs: difference(reading?.cpuMs, started.from?.cpuMs),
      runQueueMs: difference(reading?.runQueueMs, started.from?.runQueueMs),
      tree: answer.profile,
    };
    samples.takes.push(take);
  }

  /** libuv's pool, and V8's helpers that collect and compile, run no JavaScript and so have no stacks. */
  function countNativeThreads(): void {
    const sampled = new Set(threads.map(({ reading }) => reading?.systemId));
    for (const [id, cpuMs] of cpuMsByThread()) {
      if (sampled.has(id) || readSystemFile(`/proc/self/task/${id}/comm`)?.startsWith("v8:ProfEvntProc")) continue;
      samples.nativeCpuMs = (samples.nativeCpuMs ?? 0) + cpuMs - (cpuBefore.get(id) ?? 0);
    }
  }

  const threads = watchThreads(by === "time" ? "time" : "memory", {
    started: (thread) => void (measuring && start(thread)),
    ending(thread) {
      stopping.push(stop(thread));
      return stopping[stopping.length - 1];
    },
  });
  markBeforeEach();
  const gc = by === "allocation" ? gcProfiler(undefined, threads) : undefined;
  return {
    async begin() {
      measuring = true;
      await answered(threads, start);
      await answered(threads, (thread) => thread.read());
      for (const [thread, started] of running) started.from = thread.reading;
      cpuBefore = cpuMsByThread();
      windowFromUs = nowUs();
      windowToUs = Number.POSITIVE_INFINITY;
      await gc?.begin();
    },
    async end(operations, timedNs) {
      windowToUs = nowUs();
      const readings = await gc?.end(operations, timedNs);
      measuring = false;
      await answered(threads, (thread) => thread.read());
      countNativeThreads();
      await answered(threads, stop);
      await Promise.all(stopping.splice(0));
      samples.operations += operations;
      samples.timedMs += timedNs / 1e6;
      return readings ?? {};
    },
    finish: async () => ({ ...samples, collections: await gc?.finish() }),
  };
}
