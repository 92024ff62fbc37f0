// How far two sets of numbers lie apart, and which of many such differences are more than chance.

import { criticalT, type Interval, mean, twoSidedP, variance } from "./estimate.ts";
import { sequentialInterval, sequentialP } from "./sequential.ts";
import { NOT_SLOWER } from "./thresholds.ts";

export interface Moments {
  count: number;
  mean: number;
  variance: number;
}

export interface Difference {
  centre: number;
  interval: Interval;
  /** For pairs: the narrower interval that lets a gate pass. */
  passing?: Interval;
  /** For "there is no difference". */
  p: number;
}

export function momentsOf(values: readonly number[]): Moments {
  return { count: values.length, mean: mean(values), variance: variance(values) };
}

/** Second minus first, for independent samples whose spreads may differ (Welch). */
export function independentDifference(first: Moments, second: Moments, alpha: number): Difference {
  const centre = second.mean - first.mean;
  const a = first.variance / first.count;
  const b = second.variance / second.count;
  const error = Math.sqrt(a + b);
  // Exact counts, such as allocations, have no spread beyond rounding.
  const rounding = 1e-12 * Math.max(Math.abs(first.mean), Math.abs(second.mean));
  if (error <= rounding) return { centre, interval: [centre, centre], p: Math.abs(centre) <= rounding ? 1 : 0 };
  const share = a / (a + b);
  const freedom = 1 / (share ** 2 / (first.count - 1) + (1 - share) ** 2 / (second.count - 1));
  const reach = criticalT(1 - alpha, freedom) * error;
  return { centre, interval: [centre - reach, centre + reach], p: twoSidedP(centre / error, freedom) };
}

/** The mean of differences within pairs. It may be asked again after every pair. */
export function pairedDifference(differences: readonly number[], alpha: number): Difference {
  const passing = sequentialInterval(differences, NOT_SLOWER.alpha, NOT_SLOWER.priorScale);
  return {
    centre: mean(differences),
    interval: sequentialInterval(differences, alpha),
    passing,
    p: sequentialP(differences),
  };
}

/**
 * Which p-values stand when all are judged together, so that any false alarm at all has a chance of `alpha` (Holm).
 * `family` is the number of tests, where these are only some of them.
 */
export function holm(pValues: readonly number[], alpha: number, family = 0): boolean[] {
  const size = Math.max(family, pValues.length);
  const firstToFall = pValues.toSorted((a, b) => a - b).find((p, rank) => p > alpha / (size - rank));
  return pValues.map((p) => p < (firstToFall ?? Number.POSITIVE_INFINITY));
}
