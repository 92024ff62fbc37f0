import { countLatency, createCounts, type LatencyCounts } from "./latency_counts.ts";
import { addToStretches, emptyStretches, mergeStretches, type Stretches } from "./stretches.ts";

/** What one sink saw. It has a fixed size (about 280 KB), and can be posted to another thread as it is. */
export interface Arrivals extends Stretches {
  rows: number;
  firstUs: number;
  /** The rows that came at `firstUs`. They took no part of the time from the first row to the last. */
  firstRows: number;
  lastUs: number;
  maxLatencyUs: number;
  /** The first index of the second half; infinite when the run's length was not known. */
  halfway: number;
  halves: [LatencyCounts, LatencyCounts];
}

/** One for each thread that receives rows. All times are on one clock, in microseconds. */
export class LatencyRecorder {
  readonly arrivals: Arrivals;

  /** `offeredRows` is the number of rows in the whole run, over all threads, or null if that is not known. */
  constructor(offeredRows: number | null) {
    this.arrivals = {
      rows: 0,
      firstUs: Number.POSITIVE_INFINITY,
      firstRows: 0,
      lastUs: Number.NEGATIVE_INFINITY,
      maxLatencyUs: 1,
      halfway: (offeredRows ?? Number.POSITIVE_INFINITY) / 2,
      halves: [createCounts(), createCounts()],
      ...emptyStretches(),
    };
  }

  /** Call this once for each batch, paced or not. */
  arrived(rows: number, atUs: number): void {
    if (rows === 0) return;
    const { arrivals } = this;
    if (arrivals.rows === 0) arrivals.firstUs = atUs;
    if (atUs === arrivals.firstUs) arrivals.firstRows += rows;
    arrivals.rows += rows;
    arrivals.lastUs = atUs;
  }

  /** Call this for each row of a paced run. It allocates nothing. */
  record(index: number, dueUs: number, atUs: number): void {
    const { arrivals } = this;
    const latencyUs = atUs - dueUs;
    countLatency(arrivals.halves[index < arrivals.halfway ? 0 : 1], latencyUs);
    if (latencyUs > arrivals.maxLatencyUs) arrivals.maxLatencyUs = latencyUs;
    addToStretches(arrivals, index, dueUs, latencyUs);
  }
}

function addTo(sums: Float64Array, more: Float64Array): void {
  for (let at = 0; at < sums.length; at++) sums[at] += more[at];
}

/** What one sink would have seen in place of these. */
export function mergeArrivals(parts: Arrivals[]): Arrivals {
  const all = { ...new LatencyRecorder(null).arrivals, ...mergeStretches(parts) };
  for (const part of parts) {
    if (part.firstUs < all.firstUs) Object.assign(all, { firstUs: part.firstUs, firstRows: 0 });
    if (part.firstUs === all.firstUs) all.firstRows += part.firstRows;
    all.rows += part.rows;
    all.lastUs = Math.max(all.lastUs, part.lastUs);
    all.maxLatencyUs = Math.max(all.maxLatencyUs, part.maxLatencyUs);
    all.halfway = part.halfway;
    for (const half of [0, 1]) addTo(all.halves[half], part.halves[half]);
  }
  return all;
}
