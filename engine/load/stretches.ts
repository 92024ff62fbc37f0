// A run's latency over time, in a fixed number of stretches, from which a backlog shows.

const STRETCHES = 64;
/** Each stretch has three sums, and then the due time and latency of its quickest row and of its slowest. */
const [ROWS, DUE_SUM, LATENCY_SUM, QUICKEST_DUE, QUICKEST_LATENCY, SLOWEST_DUE, SLOWEST_LATENCY] = [
  0, 1, 2, 3, 4, 5, 6,
];
const CELLS = 7;

export interface Stretches {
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
  slowest: LatencyPoint;
}

export function emptyStretches(): Stretches {
  return { stretchRows: 1, stretches: new Float64Array(STRETCHES * CELLS) };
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
  if (more[from + SLOWEST_LATENCY] > stretches[at + SLOWEST_LATENCY]) {
    for (const cell of [SLOWEST_DUE, SLOWEST_LATENCY]) stretches[at + cell] = more[from + cell];
  }
  for (const cell of [ROWS, DUE_SUM, LATENCY_SUM]) stretches[at + cell] += more[from + cell];
}

function doubleStretches(run: Stretches): void {
  const narrow = run.stretches.slice();
  run.stretches.fill(0);
  for (let stretch = 0; stretch < STRETCHES; stretch++) {
    addStretch(run.stretches, Math.floor(stretch / 2) * CELLS, narrow, stretch * CELLS);
  }
  run.stretchRows *= 2;
}

export function addToStretches(run: Stretches, index: number, dueUs: number, latencyUs: number): void {
  while (index >= run.stretchRows * STRETCHES) doubleStretches(run);
  const at = ((index / run.stretchRows) | 0) * CELLS;
  const { stretches } = run;
  if (stretches[at + ROWS] === 0 || latencyUs < stretches[at + QUICKEST_LATENCY]) {
    stretches[at + QUICKEST_DUE] = dueUs;
    stretches[at + QUICKEST_LATENCY] = latencyUs;
  }
  if (latencyUs > stretches[at + SLOWEST_LATENCY]) {
    stretches[at + SLOWEST_DUE] = dueUs;
    stretches[at + SLOWEST_LATENCY] = latencyUs;
  }
  stretches[at + ROWS]++;
  stretches[at + DUE_SUM] += dueUs;
  stretches[at + LATENCY_SUM] += latencyUs;
}

export function mergeStretches(parts: Stretches[]): Stretches {
  const all = { ...emptyStretches(), stretchRows: Math.max(1, ...parts.map((part) => part.stretchRows)) };
  for (const part of parts) {
    const widened = { stretchRows: part.stretchRows, stretches: part.stretches.slice() };
    while (widened.stretchRows < all.stretchRows) doubleStretches(widened);
    for (let at = 0; at < all.stretches.length; at += CELLS) addStretch(all.stretches, at, widened.stretches, at);
  }
  return all;
}

/** The stretches that had rows, in order. */
export function stretchesOf({ stretches }: Stretches): Stretch[] {
  const filled = [];
  for (let at = 0; at < stretches.length; at += CELLS) {
    const rows = stretches[at + ROWS];
    if (rows === 0) continue;
    filled.push({
      rows,
      mean: { dueUs: stretches[at + DUE_SUM] / rows, latencyUs: stretches[at + LATENCY_SUM] / rows },
      quickest: { dueUs: stretches[at + QUICKEST_DUE], latencyUs: stretches[at + QUICKEST_LATENCY] },
      slowest: { dueUs: stretches[at + SLOWEST_DUE], latencyUs: stretches[at + SLOWEST_LATENCY] },
    });
  }
  return filled;
}
