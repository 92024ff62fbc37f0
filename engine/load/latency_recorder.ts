import { countLatency, createCounts, type LatencyCounts, percentileMs, toHistogram } from "./latency_counts.ts";

const STRETCHES = 64;
/** Each stretch of the run has three sums, and then the due time and latency of its quickest row. */
const [ROWS, DUE_SUM, LATENCY_SUM, QUICKEST_DUE, QUICKEST_LATENCY] = [0, 1, 2, 3, 4];
const CELLS = 5;

/** What one sink saw. It has a fixed size (about 280 KB), and can be posted to another thread as it is. */
export interface Arrivals {
  rows: number;
  firstUs: number;
  /** The rows that came at `firstUs`. They took no part of the time from the first row to the last. */
  firstRows: number;
  lastUs: number;
  maxLatencyUs: number;
  /** The first index of the second half; infinite when the run's length was not known. */
  halfway: number;
  halves: [LatencyCounts, LatencyCounts];
  /** How many indexes a stretch spans: a power of two, doubled whenever the run outgrows the stretches. */
  stretchRows: number;
  stretches: Float64Array;
}

export interface LatencyPoint {
  dueUs: number;
  latencyUs: number;
}

export interface Stretch {
  rows: number;
  mean: LatencyPoint;
  quickest: LatencyPoint;
}

/** Adds the stretch at `from` in `more` to the one at `at` in `stretches`. */
function addStretch(stretches: Float64Array, at: number, more: Float64Array, from: number): void {
  if (more[from + ROWS] === 0) return;
  const slowerUs =
    more[from + QUICKEST_LATENCY] - stretches[at + QUICKEST_LATENCY] ||
    more[from + QUICKEST_DUE] - stretches[at + QUICKEST_DUE];
  if (stretches[at + ROWS] === 0 || slowerUs < 0) {
    for (const cell of [QUICKEST_DUE, QUICKEST_LATENCY]) stretches[at + cell] = more[from + cell];
  }
  for (const cell of [ROWS, DUE_SUM, LATENCY_SUM]) stretches[at + cell] += more[from + cell];
}

function doubleStretches(arrivals: Arrivals): void {
  const narrow = arrivals.stretches.slice();
  arrivals.stretches.fill(0);
  for (let stretch = 0; stretch < STRETCHES; stretch++) {
    addStretch(arrivals.stretches, Math.floor(stretch / 2) * CELLS, narrow, stretch * CELLS);
  }
  arrivals.stretchRows *= 2;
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
      stretchRows: 1,
      stretches: new Float64Array(STRETCHES * CELLS),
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
    while (index >= arrivals.stretchRows * STRETCHES) doubleStretches(arrivals);
    const at = ((index / arrivals.stretchRows) | 0) * CELLS;
    const { stretches } = arrivals;
    if (stretches[at + ROWS] === 0 || latencyUs < stretches[at + QUICKEST_LATENCY]) {
      stretches[at + QUICKEST_DUE] = dueUs;
      stretches[at + QUICKEST_LATENCY] = latencyUs;
    }
    stretches[at + ROWS]++;
    stretches[at + DUE_SUM] += dueUs;
    stretches[at + LATENCY_SUM] += latencyUs;
  }
}

function addTo(sums: Float64Array, more: Float64Array): void {
  for (let at = 0; at < sums.length; at++) sums[at] += more[at];
}

/** What one sink would have seen in place of these. */
export function mergeArrivals(parts: Arrivals[]): Arrivals {
  const all = new LatencyRecorder(null).arrivals;
  all.stretchRows = Math.max(1, ...parts.map((part) => part.stretchRows));
  for (const part of parts) {
    if (part.firstUs < all.firstUs) Object.assign(all, { firstUs: part.firstUs, firstRows: 0 });
    if (part.firstUs === all.firstUs) all.firstRows += part.firstRows;
    all.rows += part.rows;
    all.lastUs = Math.max(all.lastUs, part.lastUs);
    all.maxLatencyUs = Math.max(all.maxLatencyUs, part.maxLatencyUs);
    all.halfway = part.halfway;
    for (const half of [0, 1]) addTo(all.halves[half], part.halves[half]);
    const widened = { ...part, stretches: part.stretches.slice() };
    while (widened.stretchRows < all.stretchRows) doubleStretches(widened);
    for (let at = 0; at < all.stretches.length; at += CELLS) addStretch(all.stretches, at, widened.stretches, at);
  }
  return all;
}

/** The stretches that had rows, in order. */
export function stretchesOf({ stretches }: Arrivals): Stretch[] {
  const filled = [];
  for (let at = 0; at < stretches.length; at += CELLS) {
    const rows = stretches[at + ROWS];
    if (rows === 0) continue;
    filled.push({
      rows,
      mean: { dueUs: stretches[at + DUE_SUM] / rows, latencyUs: stretches[at + LATENCY_SUM] / rows },
      quickest: { dueUs: stretches[at + QUICKEST_DUE], latencyUs: stretches[at + QUICKEST_LATENCY] },
    });
  }
  return filled;
}

/** Sampled latencies of the last while, for a live view. They are counted as a whole run's are. */
export class RecentLatencies {
  readonly #spanUs: number;
  #batches: { atUs: number; latenciesUs: number[] }[] = [];

  constructor(spanUs: number) {
    this.#spanUs = spanUs;
  }

  add(latenciesUs: number[], atUs: number): void {
    this.#forgetBefore(atUs - this.#spanUs);
    this.#batches.push({ atUs, latenciesUs });
  }

  /** Each is null when no row came in that time. */
  percentilesMs(percentiles: number[], atUs: number): (number | null)[] {
    this.#forgetBefore(atUs - this.#spanUs);
    const counts = createCounts();
    for (const { latenciesUs } of this.#batches) for (const latencyUs of latenciesUs) countLatency(counts, latencyUs);
    const histogram = toHistogram(counts);
    return percentiles.map((percentile) => percentileMs(histogram, percentile));
  }

  #forgetBefore(fromUs: number): void {
    this.#batches = this.#batches.filter(({ atUs }) => atUs > fromUs);
  }
}
