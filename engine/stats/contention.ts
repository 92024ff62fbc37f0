// Gunther's universal scalability law: n workers sustain single × n ÷ (1 + contention × (n − 1) + crosstalk × n × (n − 1)).
import { sum } from "simple-statistics";

const SWEEPS = 3000;

export interface Curve {
  /** The rate of one worker. */
  single: number;
  /** The share of the work that workers take turns at. It makes the curve level off. */
  contention: number;
  /** The cost of each pair of workers. It makes the curve fall again. */
  crosstalk: number;
}

export function rateAt({ single, contention, crosstalk }: Curve, workers: number): number {
  return (single * workers) / (1 + contention * (workers - 1) + crosstalk * workers * (workers - 1));
}

/**
 * Workers ÷ rate is linear in three terms. They are fitted to relative errors by least squares, one at a time, which
 * keeps each from going negative. Two points fix only two terms. Undefined where there is no such curve.
 */
export function fitCurve(points: { workers: number; rate: number }[]): Curve | undefined {
  if (points.length < 2) return undefined;
  const rows = points.map(({ workers, rate }) =>
    [1, workers - 1, workers * (workers - 1)].map((term) => (term * rate) / workers),
  );
  const weights = [0, 0, 0];
  const errorOf = (row: number[]): number => 1 - sum(row.map((term, at) => term * weights[at]));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const at = sweep % Math.min(3, points.length);
    const step = sum(rows.map((row) => row[at] * errorOf(row))) / sum(rows.map((row) => row[at] ** 2));
    weights[at] = Math.max(0, weights[at] + step);
  }
  const [own, shared, pairwise] = weights;
  return own > 0 ? { single: 1 / own, contention: shared / own, crosstalk: pairwise / own } : undefined;
}

/** The most that any whole number of workers sustains, or comes near. */
export function peakRate(curve: Curve): number {
  const { single, contention, crosstalk } = curve;
  if (contention >= 1) return single;
  if (crosstalk === 0) return single / contention;
  const best = Math.max(1, Math.sqrt((1 - contention) / crosstalk));
  return Math.max(rateAt(curve, Math.floor(best)), rateAt(curve, Math.ceil(best)));
}

/** The fewest workers that reach a rate. Undefined where the curve flattens below it. */
export function workersFor(curve: Curve, rate: number): number | undefined {
  if (rate <= curve.single) return 1;
  if (rate >= peakRate(curve)) return undefined;
  const { single, contention, crosstalk } = curve;
  // The lower root of crosstalk × n² − b × n + (1 − contention) = 0, in the form that also holds without crosstalk.
  const b = single / rate + crosstalk - contention;
  return Math.ceil((2 * (1 - contention)) / (b + Math.sqrt(b ** 2 - 4 * crosstalk * (1 - contention))));
}
