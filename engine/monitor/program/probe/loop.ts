// How busy the event loop is, and how often it is blocked.
import { rowOf } from "./counters.ts";

export const PULSE_MS = 50;
const STALL_MS = 100;
/** A profiler's signal makes libuv forget the wait that it interrupts. So below this share, the CPU time is believed. */
const IDLE_CPU_SHARE = 0.4;

function reading(): { atMs: number; idleMs: number; cpuMs: number } {
  const { user, system } = process.cpuUsage();
  return { atMs: performance.now(), idleMs: performance.nodeTiming.idleTime, cpuMs: (user + system) / 1000 };
}

export const loop = rowOf("loops", { name: String(process.pid) });
let last = reading();

/** Call it at each pulse. */
export function bookLoop(): void {
  const now = reading();
  const [ms, cpuMs] = [now.atMs - last.atMs, now.cpuMs - last.cpuMs];
  const lateMs = Math.max(0, ms - PULSE_MS);
  const activeMs = ms - (now.idleMs - last.idleMs);
  const busyMs = cpuMs < IDLE_CPU_SHARE * ms ? Math.min(activeMs, cpuMs + lateMs) : activeMs;
  // The first pulse comes after the program has been loaded.
  if (Math.min(lateMs, busyMs) >= STALL_MS && loop.clock_ms > 0) {
    loop.stalls++;
    loop.stalled_ms += lateMs;
  }
  loop.clock_ms += ms;
  loop.busy_ms += busyMs;
  last = now;
}
