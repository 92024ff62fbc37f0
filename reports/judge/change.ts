// The size of one metric's change, from the best evidence that its two sides hold.
import type { Metric } from "../../engine/formats/report.ts";
import {
  type Difference,
  independentDifference,
  type Moments,
  momentsOf,
  pairedDifference,
} from "../../engine/stats/difference.ts";
import { forkMeans, type Interval, mean } from "../../engine/stats/estimate.ts";

export const MIN_FORKS = 3;
export const MIN_SAMPLES = 3;

/** The chance of a false alarm that each method allows itself. */
export const ALPHA = { stored: 0.05, paired: 0.01 } as const;
export type Method = keyof typeof ALPHA;

export interface Change {
  /** What the interval comes from. "samples" are iterations or a summary, which say nothing of another process. */
  basis: "pairs" | "forks" | "samples" | "none";
  /** How many of those the poorer side has. */
  count: number;
  /** The two scores that `ratio` is of. For pairs they are geometric means, as the test is on logarithms. */
  scores: [baseline: number | null, candidate: number | null];
  /** Candidate ÷ baseline. Null where the baseline is zero and the candidate is not. */
  ratio: number | null;
  interval: Interval | null;
  /** 1 when the candidate's values are larger, -1 when they are smaller. */
  sign: number;
  p: number;
}

type Scale = (value: number) => number;

/** No allocation reads as 0.00009 B/op, and twice that is no regression. */
export function floorOf(unit: string): number {
  return unit === "B/op" ? 1 : Number.NEGATIVE_INFINITY;
}

function sampleMoments({ forks, summary, score }: Metric, scale: Scale, logarithmic: boolean): Moments {
  if (summary === null || score === null || forks.some((fork) => fork.length > 0)) {
    return momentsOf(forks.flat().map(scale));
  }
  const deviation = summary.standard_deviation / (logarithmic ? score : 1);
  return { count: summary.count, mean: scale(score), variance: deviation ** 2 };
}

function differenceOf(
  sides: [Metric, Metric],
  method: Method,
  scale: Scale,
  logarithmic: boolean,
): Pick<Change, "basis" | "count"> & { difference: Difference | null } {
  const alpha = ALPHA[method];
  if (method === "paired") {
    const differences = sides[0].forks.flatMap((fork, at) => {
      const partner = sides[1].forks[at] ?? [];
      return fork.length > 0 && partner.length > 0 ? [scale(mean(partner)) - scale(mean(fork))] : [];
    });
    const count = differences.length;
    return { basis: "pairs", count, difference: count > 0 ? pairedDifference(differences, alpha) : null };
  }
  const byFork = sides.map(({ forks }) => momentsOf(forkMeans(forks).map(scale)));
  const enoughForks = byFork.every(({ count }) => count >= MIN_FORKS);
  const [first, second] = enoughForks ? byFork : sides.map((side) => sampleMoments(side, scale, logarithmic));
  const count = Math.min(first.count, second.count);
  if (count < MIN_SAMPLES) return { basis: "none", count, difference: null };
  return { basis: enoughForks ? "forks" : "samples", count, difference: independentDifference(first, second, alpha) };
}

/** Both sides have a score, in the same unit. */
export function changeOf(baseline: Metric, candidate: Metric, method: Method): Change {
  const floored: Scale = (value) => Math.max(value, floorOf(baseline.unit));
  const before = floored(baseline.score ?? 0);
  const after = floored(candidate.score ?? 0);
  const positive = ({ forks }: Metric): boolean => forks.every((fork) => fork.every((value) => floored(value) > 0));
  // Counts and shares can be zero, which has no logarithm: those are compared by their difference.
  const logarithmic = before > 0 && after > 0 && positive(baseline) && positive(candidate);
  const scale: Scale = logarithmic ? (value) => Math.log(floored(value)) : floored;
  const { basis, count, difference } = differenceOf([baseline, candidate], method, scale, logarithmic);

  const asRatio = (distance: number): number => {
    if (logarithmic) return Math.exp(distance);
    return distance === 0 ? 1 : 1 + distance / Math.abs(before);
  };
  const distance = basis === "pairs" && difference ? difference.centre : scale(after) - scale(before);
  const ratio = basis !== "pairs" && logarithmic ? after / before : asRatio(distance);
  // A score is a plain mean and the test is on logarithms, so a far outlier can pull the two apart.
  const interval: Interval | null = difference && [
    Math.min(ratio, asRatio(difference.interval[0])),
    Math.max(ratio, asRatio(difference.interval[1])),
  ];
  const sign = Math.sign(distance);
  const typical = ({ forks }: Metric): number => Math.exp(mean(forkMeans(forks).slice(0, count).map(scale)));
  return {
    basis,
    count,
    scores:
      basis === "pairs" && logarithmic ? [typical(baseline), typical(candidate)] : [baseline.score, candidate.score],
    ratio: Number.isFinite(ratio) ? ratio : null,
    interval: interval?.every((end) => Number.isFinite(end * 100)) ? interval : null,
    sign,
    p: difference && Math.sign(difference.centre) === sign ? difference.p : 1,
  };
}
