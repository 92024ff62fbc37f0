// The kinds of evidence for a change, and what each says of the change's size and of how sure it is.

import { median } from "simple-statistics";
import {
  type Difference,
  holm,
  independentDifference,
  type Moments,
  momentsOf,
  pairedDifference,
} from "./difference.ts";
import { forkMeans, type Interval, mean } from "./estimate.ts";
import { MIN_RANKED, rankedDifference } from "./ranks.ts";
import { MIN_FORKS, MIN_SAMPLES } from "./thresholds.ts";

/** Those that survive a logarithm and its inverse, so that forks which all read 100 have the score 100. */
const EXACT_DIGITS = 14;

export interface Scored {
  score: number;
  /** A value for each iteration, by fork. */
  forks: number[][];
  /** Stands in for `forks` where the samples were not kept. */
  summary: { count: number; standard_deviation: number } | null;
}

/** The truth lies between the two. `high` is null where no upper end was found. */
export interface Ends {
  low: number;
  high: number | null;
}

interface Sampled {
  /**
   * "pairs": fork i of each side ran in turns with the other. "forks": each side's forks ran apart.
   * "summaries": there are only iterations or their summary, which say nothing of another process.
   * "counts": the values were counted, not timed, and neither side's vary.
   */
  kind: "pairs" | "forks" | "summaries" | "counts";
  baseline: Scored;
  candidate: Scored;
  /** Smaller values count as this. */
  floor: number;
}

export type Evidence = Sampled | { kind: "brackets"; baseline: Ends; candidate: Ends };

export interface Change {
  /** The two scores that `ratio` is of. For pairs they are geometric means, as the test is on logarithms. */
  scores: [baseline: number, candidate: number];
  /** Candidate ÷ baseline. Null where the baseline is zero and the candidate is not. */
  ratio: number | null;
  interval: Interval | null;
  /** For pairs: the narrower interval that lets a gate pass. */
  passing?: number[];
  /** 1 when the candidate's values are larger, -1 when they are smaller. */
  sign: number;
  /** `count` is of the poorer side, and `p` is for "nothing changed". */
  support: { kind: Sampled["kind"]; count: number; p: number } | { kind: "brackets"; apart: boolean };
}

type Scale = (value: number) => number;

/** The best kind that two sides which ran apart can be. */
export function unpairedKind(baseline: Scored, candidate: Scored, isCounted: boolean): Sampled["kind"] {
  const sides = [baseline, candidate];
  if (sides.every(({ forks }) => forkMeans(forks).length >= MIN_FORKS)) return "forks";
  const isSteady = ({ forks, summary }: Scored): boolean =>
    new Set(forks.flat()).size < 2 && !summary?.standard_deviation;
  return isCounted && sides.every(isSteady) ? "counts" : "summaries";
}

function isRanked({ kind, baseline, candidate }: Sampled): boolean {
  return kind === "summaries" && [baseline, candidate].every(({ forks }) => forks.flat().length >= MIN_RANKED);
}

function summaryMoments({ forks, summary, score }: Scored, scale: Scale, logarithmic: boolean): Moments {
  if (summary === null || forks.some((fork) => fork.length > 0)) return momentsOf(forks.flat().map(scale));
  const deviation = summary.standard_deviation / (logarithmic ? score : 1);
  return { count: summary.count, mean: scale(score), variance: deviation ** 2 };
}

function differenceIn(
  evidence: Sampled,
  alpha: number,
  scale: Scale,
  logarithmic: boolean,
): { count: number; difference: Difference | null } {
  const { kind, baseline, candidate } = evidence;
  if (kind === "counts") {
    const centre = scale(candidate.score) - scale(baseline.score);
    return { count: 1, difference: { centre, interval: [centre, centre], p: centre === 0 ? 1 : 0 } };
  }
  if (isRanked(evidence)) {
    const [first, second] = [baseline, candidate].map(({ forks }) => forks.flat().map(scale));
    return { count: Math.min(first.length, second.length), difference: rankedDifference(first, second, alpha) };
  }
  if (kind === "pairs") {
    const differences = baseline.forks.flatMap((fork, at) => {
      const partner = candidate.forks[at] ?? [];
      return fork.length > 0 && partner.length > 0 ? [scale(mean(partner)) - scale(mean(fork))] : [];
    });
    const count = differences.length;
    return { count, difference: count > 0 ? pairedDifference(differences, alpha) : null };
  }
  const [first, second] = [baseline, candidate].map((side) =>
    kind === "forks" ? momentsOf(forkMeans(side.forks).map(scale)) : summaryMoments(side, scale, logarithmic),
  );
  const count = Math.min(first.count, second.count);
  return { count, difference: count < MIN_SAMPLES ? null : independentDifference(first, second, alpha) };
}

function changeInSamples(evidence: Sampled, alpha: number): Change {
  const { kind, baseline, candidate } = evidence;
  const floored: Scale = (value) => Math.max(value, evidence.floor);
  const positive = ({ forks, score }: Scored): boolean => [score, ...forks.flat()].every((value) => floored(value) > 0);
  // Counts and shares can be zero, which has no logarithm: those are compared by their difference.
  const logarithmic = positive(baseline) && positive(candidate);
  const scale: Scale = logarithmic ? (value) => Math.log(floored(value)) : floored;
  const { count, difference } = differenceIn(evidence, alpha, scale, logarithmic);
  // Where stray samples pull the means out of the interval of the ranks, the medians are the scores.
  const [low, high] = difference?.interval ?? [0, 0];
  const ofMeans = scale(candidate.score) - scale(baseline.score);
  const hasStrays = isRanked(evidence) && (ofMeans < low || ofMeans > high);
  const typical = ({ forks, score }: Scored): number => (hasStrays ? median(forks.flat()) : score);
  const before = floored(typical(baseline));
  const after = floored(typical(candidate));

  const asRatio = (distance: number): number => {
    if (logarithmic) return Math.exp(distance);
    return distance === 0 ? 1 : 1 + distance / Math.abs(before);
  };
  const paired = kind === "pairs" && difference !== null;
  const distance = paired ? difference.centre : scale(after) - scale(before);
  const ratio = !paired && logarithmic ? after / before : asRatio(distance);
  // A score is a plain mean and the test is on logarithms, so a far outlier can pull the two apart.
  const interval: Interval | null = difference && [
    Math.min(ratio, asRatio(difference.interval[0])),
    Math.max(ratio, asRatio(difference.interval[1])),
  ];
  const sign = Math.sign(distance);
  const scoreOf = (side: Scored): number => {
    if (!paired || !logarithmic) return typical(side);
    return Number(Math.exp(mean(forkMeans(side.forks).slice(0, count).map(scale))).toPrecision(EXACT_DIGITS));
  };
  return {
    scores: [scoreOf(baseline), scoreOf(candidate)],
    ratio: Number.isFinite(ratio) ? ratio : null,
    interval: interval?.every((end) => Number.isFinite(end * 100)) ? interval : null,
    passing: difference?.passing?.map(asRatio),
    sign,
    support: { kind, count, p: difference && Math.sign(difference.centre) === sign ? difference.p : 1 },
  };
}

function changeInBrackets(baseline: Ends, candidate: Ends): Change {
  const low = candidate.low / (baseline.high ?? Number.POSITIVE_INFINITY);
  const high = (candidate.high ?? Number.POSITIVE_INFINITY) / baseline.low;
  const ratio = candidate.low / baseline.low;
  return {
    scores: [baseline.low, candidate.low],
    ratio: Number.isFinite(ratio) ? ratio : null,
    interval: low > 0 && Number.isFinite(high) ? [low, high] : null,
    sign: Math.sign(candidate.low - baseline.low),
    support: { kind: "brackets", apart: low >= 1 || high <= 1 },
  };
}

/** Both sides are in one unit. An interval from samples misses the truth with a chance of `alpha`. */
export function changeIn(evidence: Evidence, alpha: number): Change {
  if (evidence.kind === "brackets") return changeInBrackets(evidence.baseline, evidence.candidate);
  return changeInSamples(evidence, alpha);
}

/** Those that are more than chance when all are judged together. `family` is their number, where there are others. */
export function clearAmong(changes: Change[], alpha: number, family?: number): Set<Change> {
  const tested = changes.flatMap((change) => ("p" in change.support ? [{ change, p: change.support.p }] : []));
  const pValues = tested.map(({ p }) => p);
  const stands = holm(pValues, alpha, family);
  const apart = changes.filter(({ support }) => support.kind === "brackets" && support.apart);
  return new Set([...apart, ...tested.filter((_, at) => stands[at]).map(({ change }) => change)]);
}
