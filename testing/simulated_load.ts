// Targets whose truth is known, on a clock that is only arithmetic. Times are milliseconds from the first row.
import { type Arrivals, LatencyRecorder } from "../engine/load/latency_recorder.ts";
import type { Timetable } from "../engine/load/timetable.ts";

/** When a row that comes at this time leaves. Rows come in order. */
export type Stage = (atMs: number) => number;

/** One worker behind a buffer without limit. It does no work during a stall. */
export function worker(rowsPerSecond: number, stalls: { atMs: number; forMs: number }[] = []): Stage {
  let freeAtMs = 0;
  return (atMs) => {
    freeAtMs = Math.max(freeAtMs, atMs) + 1000 / rowsPerSecond;
    for (const stall of stalls) {
      if (freeAtMs >= stall.atMs && freeAtMs < stall.atMs + stall.forMs) freeAtMs += stall.forMs;
    }
    return freeAtMs;
  };
}

/** Hands on all that it holds once in each period, at no cost. */
export function flusher(periodMs: number, firstMs: number): Stage {
  return (atMs) => firstMs + Math.ceil((atMs - firstMs) / periodMs) * periodMs;
}

/** Takes all that waits as one batch, and hands it on when the whole batch is done. It needs every row's time at once. */
export function inBatches(rowsPerSecond: number, overheadMs: number, timesMs: number[]): number[] {
  const doneMs: number[] = [];
  for (let freeAtMs = 0; doneMs.length < timesMs.length; ) {
    const startMs = Math.max(freeAtMs, timesMs[doneMs.length]);
    const end = timesMs.findLastIndex((atMs) => atMs <= startMs) + 1;
    freeAtMs = startMs + overheadMs + ((end - doneMs.length) * 1000) / rowsPerSecond;
    while (doneMs.length < end) doneMs.push(freeAtMs);
  }
  return doneMs;
}

export function dueTimesMs(timetable: Timetable, durationMs: number): number[] {
  return Array.from({ length: timetable.rowsDue(durationMs * 1000 - 1) }, (_, row) => timetable.dueUs(row) / 1000);
}

/** What a trial's recorder holds once these rows have come back at these times. */
export function arrivalsOf(dueMs: number[], doneMs: number[]): Arrivals {
  const recorder = new LatencyRecorder(dueMs[dueMs.length - 1] * 1000);
  for (const row of [...dueMs.keys()].sort((a, b) => doneMs[a] - doneMs[b])) {
    recorder.arrived(1, doneMs[row] * 1000);
    recorder.record(dueMs[row] * 1000, dueMs[row] * 1000, doneMs[row] * 1000);
  }
  return recorder.arrivals;
}
