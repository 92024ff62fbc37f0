// What a profiler leaves in each thread. `installMeter` travels there as text, so it may use nothing outside itself.

/** Running totals of one thread. */
export interface MeterReading {
  /** What `nameThread` last said. */
  name: string | null;
  /** The next two are null where the system does not say. */
  systemId: number | null;
  cpuMs: number | null;

  heapBytes: number;
  /** The contents of ArrayBuffers, which lie outside the heap. */
  bufferBytes: number;
  pauses: Record<string, { count: number; totalMs: number }>;
}

/** `time` reads the scheduler's account and marks waits; `memory` counts bytes and collections. */
export type MeterKind = "time" | "memory";

export interface MeterGlobals {
  weirMeter(): MeterReading;
  weirThreadName?: string;
  /** The inspector's way out of a thread that is about to end. */
  weirLastReading?(json: string): void;
}

export function installMeter(kind: MeterKind): void {
  const globals = globalThis as unknown as MeterGlobals;
  // A thread that has only just started cannot `require` yet.
  const fs = process.getBuiltinModule("node:fs");
  const v8 = process.getBuiltinModule("node:v8");
  const totals: MeterReading = {
    name: null,
    systemId: null,
    cpuMs: null,

    heapBytes: 0,
    bufferBytes: 0,
    pauses: {},
  };

  function timeMeter(): () => void {
    const wait = Atomics.wait as (...args: unknown[]) => string;
    // V8 shows no frame for Atomics.wait. This one is on the stack only while a thread really blocks.
    const weirBlocked = (...args: unknown[]): string => wait(...args);
    Atomics.wait = ((array: unknown, index: unknown, value: unknown, timeoutMs: number) => {
      const atOnce = wait(array, index, value, 0);
      return atOnce !== "timed-out" || timeoutMs <= 0 ? atOnce : weirBlocked(array, index, value, timeoutMs);
    }) as typeof Atomics.wait;
    if (!fs.existsSync("/proc/thread-self/schedstat")) return () => {};
    totals.systemId = Number(fs.readlinkSync("/proc/thread-self").split("/").at(-1));
    return () => {
      const [cpuNs] = fs.readFileSync("/proc/thread-self/schedstat", "latin1").split(" ").map(Number);
      if (cpuNs > 0) totals.cpuMs = cpuNs / 1e6;
    };
  }

  // What was allocated is the heap's growth, plus all that collections freed meanwhile.
  function memoryMeter(): () => void {
    const collections = new v8.GCProfiler();
    collections.start();
    let before = v8.getHeapStatistics();
    return () => {
      const now = v8.getHeapStatistics();
      totals.heapBytes += now.used_heap_size - before.used_heap_size;
      totals.bufferBytes += now.external_memory - before.external_memory;
      for (const { gcType, cost, beforeGC, afterGC } of collections.stop().statistics) {
        totals.heapBytes += beforeGC.heapStatistics.usedHeapSize - afterGC.heapStatistics.usedHeapSize;
        totals.bufferBytes += beforeGC.heapStatistics.externalMemory - afterGC.heapStatistics.externalMemory;
        const { count, totalMs } = totals.pauses[gcType] ?? { count: 0, totalMs: 0 };
        totals.pauses = { ...totals.pauses, [gcType]: { count: count + 1, totalMs: totalMs + cost / 1000 } };
      }
      // Taken anew, so that the garbage of reading the list is not counted.
      collections.start();
      before = v8.getHeapStatistics();
    };
  }

  const update = kind === "time" ? timeMeter() : memoryMeter();
  globals.weirMeter = () => {
    update();
    return { ...totals, name: globals.weirThreadName ?? null };
  };
  process.on("exit", () => globals.weirLastReading?.(JSON.stringify(globals.weirMeter())));
}
