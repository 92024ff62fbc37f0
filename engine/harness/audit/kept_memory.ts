// The bytes that stay alive for each call, on the heap and in buffers. It is asked once the fork has been measured.
// The calls are doubled again and again: a leak grows with them, and a cache with a bound stops.

import { getHeapSpaceStatistics, getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { KeptMemory } from "../../formats/report.ts";
import { LONGEST_CALL_MS } from "./audit.ts";

/** Enough for a leak of one result in some dozens to show. */
const LEAST_CALLS = 256;
/** Compiled code's feedback moves the heap by less than this. */
const NOISE_BYTES = 16 * 1024;
/** Growth has stopped when it falls to this share of its first rate. A list that doubles its room stays above it. */
const STOPPED_SHARE = 1 / 5;
/** What still grows after this is a leak, however soon. */
const MOST_BYTES = 256 * 2 ** 20;
/** Buffers are freed by the second collection, and any one reading can be 128 KB too high, which would hide a leak. */
const READINGS = 5;
const FIRST_STRETCH_MS = 2000;
const SLICE_MS = 20;

interface Body {
  /** Makes up to so many calls in about this time, and returns their number. */
  call(timeMs: number, calls: number): Promise<number>;
  callMs: number;
  callsSoFar: number;
  operationsPerInvocation: number;
}

function usedBytes(): number {
  const spaces = getHeapSpaceStatistics().filter(({ space_name }) => !/code|trusted/.test(space_name));
  return spaces.reduce((sum, { space_used_size }) => sum + space_used_size, process.memoryUsage().external);
}

/** What still grows when `durationMs` is about to run out is a leak. */
export async function keptMemoryOf(body: Body, durationMs: number): Promise<KeptMemory | null> {
  if (body.callMs > LONGEST_CALL_MS) return null;
  // Unused code that V8 drops after some collections would hide one too.
  setFlagsFromString("--expose-gc --no-flush-bytecode");
  const collect = runInNewContext("gc");
  function aliveBytes(): number {
    let leastBytes = Number.POSITIVE_INFINITY;
    for (let reading = 0; reading < READINGS; reading++) {
      collect();
      leastBytes = Math.min(leastBytes, usedBytes());
    }
    return leastBytes;
  }
  const startBytes = aliveBytes();
  const mostBytes = Math.min(MOST_BYTES, getHeapStatistics().total_available_size / 4);
  const isFull = (): boolean => usedBytes() - startBytes > 2 * mostBytes && aliveBytes() - startBytes > mostBytes;
  const all = { calls: 0, timeMs: 0, bytes: 0 };
  let firstRate: number | undefined;
  for (;;) {
    const wanted = Math.max(LEAST_CALLS, body.callsSoFar + all.calls);
    const fromMs = performance.now();
    const untilMs = fromMs + Math.max(FIRST_STRETCH_MS, all.timeMs);
    let calls = 0;
    do calls += await body.call(SLICE_MS, wanted - calls);
    while (calls < wanted && performance.now() < untilMs && !isFull());
    const grownBytes = aliveBytes() - startBytes - all.bytes;
    all.calls += calls;
    all.timeMs += performance.now() - fromMs;
    all.bytes += grownBytes;
    firstRate ??= grownBytes / calls;
    const perOperation = (bytes: number): number => Math.max(0, bytes) / all.calls / body.operationsPerInvocation;
    const at_most_bytes_per_op = perOperation(all.bytes) + perOperation(NOISE_BYTES);
    if (grownBytes < NOISE_BYTES || grownBytes / calls < STOPPED_SHARE * firstRate)
      return { bytes_per_op: 0, at_most_bytes_per_op };
    if (all.bytes > mostBytes || all.timeMs > durationMs / 2)
      return { bytes_per_op: perOperation(all.bytes), at_most_bytes_per_op };
  }
}
