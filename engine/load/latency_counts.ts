// HdrHistogram's buckets for three digits, counted in a plain array. The library's `recordValue` costs more than a
// whole row of a fast pipeline, and its histograms cannot be sent between threads; it takes over once counting ends.

export const MAX_LATENCY_US = 60e6;

/** Rows by bucket. The last bucket holds those past the range. */
export type LatencyCounts = Float64Array;

const HALF_BITS = 10;

function bucketOf(wholeUs: number): number {
  const shift = 31 - HALF_BITS - Math.clz32(wholeUs | (1 << HALF_BITS));
  return (shift << HALF_BITS) + (wholeUs >>> shift);
}

const OVERFLOW = bucketOf(MAX_LATENCY_US) + 1;

function bucketFor(latencyUs: number): number {
  return latencyUs > MAX_LATENCY_US ? OVERFLOW : bucketOf(latencyUs < 1 ? 1 : latencyUs | 0);
}

export function lowestUsOf(bucket: number): number {
  const shift = Math.max(0, (bucket >> HALF_BITS) - 1);
  return (bucket - (shift << HALF_BITS)) << shift;
}

export function createCounts(): LatencyCounts {
  return new Float64Array(OVERFLOW + 1);
}

export function countLatency(counts: LatencyCounts, latencyUs: number, rows = 1): void {
  counts[bucketFor(latencyUs)] += rows;
}

/** The same buckets, for a kind of row that has few. */
export type SparseCounts = Map<number, number>;

export function countSparse(counts: SparseCounts, latencyUs: number, rows = 1): void {
  const bucket = bucketFor(latencyUs);
  counts.set(bucket, (counts.get(bucket) ?? 0) + rows);
}

export function addSparse(counts: SparseCounts, more: SparseCounts): void {
  for (const [bucket, rows] of more) counts.set(bucket, (counts.get(bucket) ?? 0) + rows);
}

export function denseOf(sparse: SparseCounts): LatencyCounts {
  const counts = createCounts();
  for (const [bucket, rows] of sparse) counts[bucket] = rows;
  return counts;
}

/** As a file keeps them: each bucket's least latency in microseconds, and its rows. */
export function pairsOf(counts: LatencyCounts | SparseCounts): [latencyUs: number, rows: number][] {
  return [...counts.entries()].flatMap(([bucket, rows]) => (rows > 0 ? [[lowestUsOf(bucket), rows]] : []));
}

export function sparseOf(pairs: [latencyUs: number, rows: number][]): SparseCounts {
  const counts: SparseCounts = new Map();
  for (const [latencyUs, rows] of pairs) countSparse(counts, latencyUs, rows);
  return counts;
}

export function overflowRows(counts: LatencyCounts): number {
  return counts[OVERFLOW];
}
