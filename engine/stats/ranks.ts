// How far two sets of samples lie apart where a few of them may be disturbed, as samples of one process often are.

import { median, quantileSorted } from "simple-statistics";
import { type Difference, independentDifference, type Moments, momentsOf } from "./difference.ts";
import { criticalT, mean, twoSidedP, variance } from "./estimate.ts";

/** With fewer on a side, no order of the samples is rare enough to count. */
export const MIN_RANKED = 4;
/** Each sample is held against each of the other side, so more than this many are thinned to as many quantiles. */
const MOST_RANKED = 300;
const TRIMMED_SHARE = 0.2;
const NORMAL = Number.POSITIVE_INFINITY;

function thinned(sorted: number[]): number[] {
  if (sorted.length <= MOST_RANKED) return sorted;
  return Array.from({ length: MOST_RANKED }, (_, at) => quantileSorted(sorted, (at + 0.5) / MOST_RANKED));
}

/** With these, Welch's test is Yuen's: the ends are left out of the mean, and pulled in for the spread. */
function trimmedMoments(sorted: number[]): Moments {
  const ends = Math.floor(sorted.length * TRIMMED_SHARE);
  const kept = sorted.slice(ends, sorted.length - ends);
  const pulledIn = sorted.map((value) => Math.min(Math.max(value, kept[0]), kept[kept.length - 1]));
  const spread = (variance(pulledIn) * (sorted.length - 1)) / (kept.length - 1);
  return { count: kept.length, mean: mean(kept), variance: spread };
}

/**
 * Second minus first, by Mann and Whitney's test with Hodges and Lehmann's interval. The ranks of a few samples give
 * no p small enough to stand among many rows, so where they show a difference, the values say how sure it is.
 */
export function rankedDifference(first: number[], second: number[], alpha: number): Difference {
  const sides = [first, second].map((values) => values.toSorted((a, b) => a - b));
  const [before, after] = sides.map(thinned);
  const gaps = before.flatMap((one) => after.map((other) => other - one)).sort((a, b) => a - b);
  const deviation = Math.sqrt((gaps.length * (before.length + after.length + 1)) / 12);
  const lead = Math.abs(gaps.filter((gap) => gap > 0).length - gaps.filter((gap) => gap < 0).length) / 2;
  const ofRanks = twoSidedP(Math.max(0, lead - 0.5) / deviation, NORMAL);
  const ofValues = [momentsOf, trimmedMoments].map((of) => independentDifference(of(sides[0]), of(sides[1]), alpha).p);
  const outside = Math.max(0, Math.floor(gaps.length / 2 - 0.5 - criticalT(1 - alpha, NORMAL) * deviation));
  return {
    centre: median(gaps),
    interval: [gaps[outside], gaps[gaps.length - 1 - outside]],
    p: ofRanks < alpha ? Math.min(ofRanks, ...ofValues) : ofRanks,
  };
}
