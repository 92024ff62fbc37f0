// Samples the call stacks of every thread during the measured iterations: by time, or by bytes allocated.

import type { HeapTree, Samples, Take, TimeTree } from "../../formats/samples.ts";
import { nowUs } from "../../runtime/clock.ts";
import { PROC } from "../../runtime/system.ts";
import { cpuMsByThread, readSystemFile } from "../../runtime/usage.ts";
import { registered } from "../define/registry.ts";
import type { Profiler } from "../fork/protocol.ts";
import gcProfiler from "./profiler_gc.ts";
import { answered, type Thread, watchThreads } from "./profiler_threads.ts";

/** V8 keeps each sample of a dead object until the iteration ends, so a shorter interval costs memory. */
const ALLOCATION_SAMPLING = {
  samplingInterval: 65536,
  includeObjectsCollectedByMajorGC: true,
  includeObjectsCollectedByMinorGC: true,
};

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

/** The part of a recording between two times, with only the frames that it meets. */
function between(tree: TimeTree, fromUs: number, toUs: number): TimeTree {
  const part: TimeTree = {
    nodes: [],
    startTime: fromUs,
    endTime: Math.min(toUs, tree.endTime),
    samples: [],
    timeDeltas: [],
  };
  let atUs = tree.startTime;
  let lastUs = fromUs;
  for (const [at, id] of tree.samples.entries()) {
    atUs += tree.timeDeltas[at];
    if (atUs < fromUs || atUs > toUs) continue;
    part.samples.push(id);
    part.timeDeltas.push(Math.round(atUs - lastUs));
    lastUs = atUs;
  }
  // A parent is listed before its children.
  const met = new Set([tree.nodes[0].id, ...part.samples]);
  for (const { id, children } of tree.nodes.toReversed()) if (children?.some((child) => met.has(child))) met.add(id);
  part.nodes = tree.nodes
    .filter(({ id }) => met.has(id))
    .map((node) => ({ ...node, hitCount: undefined, children: node.children?.filter((child) => met.has(child)) }));
  return part;
}

/** Sampling runs from each thread's start, since starting it takes long and would disturb an iteration. */
function timeProfiler(samples: Samples, intervalUs = 4000): Profiler {
  const trees = new Map<Thread, TimeTree | undefined>();
  const spans: (Omit<Take, "tree"> & { of: Thread })[] = [];
  let before = { atUs: 0, readings: [] as Thread["reading"][], cpuMs: new Map<number, number>() };
  function start(thread: Thread): void {
    // A sample costs a signal and two wake-ups, also in an idle thread, so later threads are sampled less often.
    const interval = Math.max(intervalUs, 1000 * threads.filter(({ alive }) => alive).length);
    for (const method of ["enable", "setSamplingInterval", "start"])
      void thread.post(`Profiler.${method}`, { interval });
  }
  const stop = async (thread: Thread): Promise<void> =>
    void trees.set(thread, (await thread.post<{ profile: TimeTree }>("Profiler.stop"))?.profile);
  let threads: Thread[] = [];
  threads = watchThreads("time", { started: start, ending: stop });
  start(threads[0]);
  return {
    async begin() {
      await answered(threads, (thread) => thread.read());
      before = { readings: threads.map(({ reading }) => reading), cpuMs: cpuMsByThread(), atUs: nowUs() };
    },
    async end() {
      const toUs = nowUs();
      await answered(threads, (thread) => thread.read());
      for (const [at, thread] of threads.entries()) {
        const cpuMs =
          typeof thread.reading?.cpuMs === "number" ? thread.reading.cpuMs - (before.readings[at]?.cpuMs ?? 0) : null;
        spans.push({ of: thread, thread: thread.name, fromUs: before.atUs, toUs, cpuMs });
      }
      // libuv's pool, and V8's helpers that collect and compile, run no JavaScript and so have no stacks.
      const sampled = new Set(threads.map(({ reading }) => reading?.systemId));
      for (const [id, cpuMs] of cpuMsByThread()) {
        if (sampled.has(id) || readSystemFile(`${PROC}/self/task/${id}/comm`)?.startsWith("v8:ProfEvntProc")) continue;
        samples.nativeCpuMs = (samples.nativeCpuMs ?? 0) + cpuMs - (before.cpuMs.get(id) ?? 0);
      }
      return {};
    },
    async finish() {
      await answered(threads, stop);
      for (const { of, ...span } of spans) {
        const tree = trees.get(of);
        if (tree !== undefined && tree.endTime > span.fromUs)
          samples.takes.push({ ...span, tree: between(tree, span.fromUs, span.toUs) });
      }
    },
  };
}

function allocationProfiler(samples: Samples): Profiler {
  const running = new Set<Thread>();
  let measuring = false;
  function start(thread: Thread): Promise<unknown> {
    running.add(thread);
    return thread.post("HeapProfiler.startSampling", ALLOCATION_SAMPLING);
  }
  async function stop(thread: Thread): Promise<void> {
    const answer = running.delete(thread)
      ? await thread.post<{ profile: HeapTree }>("HeapProfiler.stopSampling")
      : undefined;
    if (answer) samples.takes.push({ thread: thread.name, fromUs: 0, toUs: 0, cpuMs: null, tree: answer.profile });
  }
  const threads = watchThreads("memory", { started: (thread) => void (measuring && start(thread)), ending: stop });
  const gc = gcProfiler(undefined, threads);
  return {
    async begin() {
      measuring = true;
      await answered(threads, start);
      await gc.begin();
    },
    async end(operations, timedNs) {
      measuring = false;
      const readings = await gc.end(operations, timedNs);
      await answered(threads, stop);
      return readings;
    },
    finish: async () => Object.assign(samples, { collections: await gc.finish() }),
  };
}

export default function stackProfiler({
  by,
  intervalUs,
}: {
  by: "time" | "allocation";
  intervalUs?: number;
}): Profiler {
  const samples: Samples = { operations: 0, nativeCpuMs: null, takes: [] };
  markBeforeEach();
  const inner = by === "time" ? timeProfiler(samples, intervalUs) : allocationProfiler(samples);
  return {
    begin: inner.begin,
    end(operations, timedNs) {
      samples.operations += operations;
      return inner.end(operations, timedNs);
    },
    finish: () => inner.finish().then(() => samples),
  };
}
