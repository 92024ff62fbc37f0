// A score and its interval. The fork is the unit: iterations in one process share its JIT and heap luck.

import { createRequire } from "node:module";
import { average, sampleVariance, sumSimple } from "simple-statistics";

interface StudentT {
  inv(probability: number, degreesOfFreedom: number): number;
  cdf(t: number, degreesOfFreedom: number): number;
}

const require = createRequire(import.meta.url);
/** jstat has no types of its own. It is loaded when it is needed, since a job's threads import this file too. */
const studentT = (): StudentT => require("jstat").studentt;

// Beyond this the t distribution is the normal one to four digits, and jstat's continued fraction loses accuracy.
const MAX_DEGREES_OF_FREEDOM = 20_000;

export type Interval = [low: number, high: number];

// The compensated `sum` turns an infinite value into NaN.
export const sum: (values: readonly number[]) => number = sumSimple;

/** NaN for no values, where the library throws. */
export function mean(values: readonly number[]): number {
  return values.length > 0 ? average(values) : Number.NaN;
}

/** The sample variance: NaN for fewer than two values. */
export function variance(values: readonly number[]): number {
  return values.length > 1 ? sampleVariance(values) : Number.NaN;
}

/** Null when none of the values is known. */
export function sumKnown(values: (number | null)[]): number | null {
  const known = values.filter((value) => value !== null);
  return known.length > 0 ? sum(known) : null;
}

/** How many standard errors an interval reaches to each side, at a level such as 0.95. */
export function criticalT(level: number, degreesOfFreedom: number): number {
  return -studentT().inv((1 - level) / 2, Math.min(degreesOfFreedom, MAX_DEGREES_OF_FREEDOM));
}

/** The chance of a t statistic at least this far from zero, on either side. */
export function twoSidedP(t: number, degreesOfFreedom: number): number {
  if (Number.isNaN(t)) return 1;
  if (Math.abs(t) > 1e7) return 0;
  return 2 * studentT().cdf(-Math.abs(t), Math.min(degreesOfFreedom, MAX_DEGREES_OF_FREEDOM));
}

/** One number for each fork that measured anything. */
export function forkMeans(forks: readonly (readonly number[])[]): number[] {
  return forks.filter((fork) => fork.length > 0).map(mean);
}

/**
 * The mean of the forks' means, with a 95% interval from their spread on logarithms.
 * One fork gives no interval, since it cannot show how far another would differ.
 */
export function estimate(forks: readonly (readonly number[])[]): { score: number | null; interval: Interval | null } {
  const means = forkMeans(forks);
  if (means.length < 2) return { score: means[0] ?? null, interval: null };
  const score = mean(means);
  const reach = (values: number[]): number =>
    criticalT(0.95, values.length - 1) * Math.sqrt(variance(values) / values.length);
  // A count of allocations can be zero, which has no logarithm.
  if (means.some((value) => value <= 0)) return { score, interval: [score - reach(means), score + reach(means)] };
  const factor = Math.exp(reach(means.map(Math.log)));
  return { score, interval: Number.isFinite(score * factor) ? [score / factor, score * factor] : null };
}

/** Samples in the form that the judge takes. */
export function metricFrom(forks: number[][], unit: string, direction: "higher" | "lower") {
  const { score, interval } = estimate(forks);
  const isShare = unit === "share" && forks.flat().every((value) => value >= 0 && value <= 1);
  const bounded: Interval | null =
    interval && isShare ? [Math.max(0, interval[0]), Math.min(1, interval[1])] : interval;
  return { unit, direction, score, interval: bounded, forks, summary: null };
}

/** The standard deviation of all iterations as a share of their mean: 0.05 is 5%. */
export function coefficientOfVariation(forks: readonly (readonly number[])[]): number | null {
  const values = forks.flat();
  const share = Math.sqrt(variance(values)) / Math.abs(mean(values));
  return values.length > 1 && Number.isFinite(share) ? share : null;
}
