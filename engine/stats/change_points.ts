// Where a series moves from one level to another.

import { max, median, min } from "simple-statistics";
import { independentDifference, type Moments, momentsOf } from "./difference.ts";
import { driftIn, type Meeting, meetingOf } from "./drift.ts";
import { ALPHA, MIN_LEVEL_POINTS, OUTLIER, PLAIN_STEP } from "./thresholds.ts";
import { verdictOn } from "./verdict.ts";

/** The points from `from` up to `to` move. A shift's new level begins at `cut`, which for a drift is its middle. */
export interface Move {
  kind: "shift" | "drift";
  from: number;
  cut: number;
  to: number;
  /** The values before and after, for a drift and for a shift amid one, where the medians of the two parts would be wrong. */
  ends?: [number, number];
}

/** The median distance between two standard normal numbers. */
const MEDIAN_NORMAL_DIFFERENCE = 0.954;

/** The standard deviation, from neighbours' differences: shifts and outliers touch too few of them to matter. */
function noiseOf(values: number[]): number {
  return median(values.slice(1).map((value, at) => Math.abs(value - values[at]))) / MEDIAN_NORMAL_DIFFERENCE;
}

/**
 * The noise of scores that were rounded, as whole nanoseconds are, so that most neighbours are equal. It is taken from
 * how often they move without holding a level. Exact counts that move only in steps have none.
 */
function flickerOf(values: number[]): number {
  const moves = [...values.keys()].filter((at) => at > 0 && values[at] !== values[at - 1]);
  if (moves.length === 0) return 0;
  const sizeAt = (at: number): number => Math.abs(values[at] - values[at - 1]);
  const leastMove = min(moves.map(sizeAt));
  // A larger move is an outlier's, and not rounding.
  const brief = moves.filter((at, index) => moves[index + 1] - at < MIN_LEVEL_POINTS && sizeAt(at) < 2 * leastMove);
  return leastMove * Math.sqrt(brief.length / values.length);
}

/** A running median keeps a step where it is, and removes what strays for less than a level's length. */
function withoutOutliers(values: number[], noise: number): number[] {
  const width = 2 * MIN_LEVEL_POINTS - 1;
  return values.map((value, at) => {
    const from = Math.max(0, Math.min(at - MIN_LEVEL_POINTS + 1, values.length - width));
    const typical = median(values.slice(from, from + width));
    return Math.abs(value - typical) > OUTLIER * noise ? typical : value;
  });
}

/** Splits where the squared error falls most. Halves, quarters and so on are tried too, or a short level would drown. */
function candidates(values: number[], leastGain: number): number[] {
  const sums = [0];
  for (const value of values) sums.push(sums[sums.length - 1] + value - values[0]);
  const cuts: number[] = [];
  const stretches = [[0, values.length]];
  for (const [from, to] of stretches) {
    let best: { gain: number; cut?: number } = { gain: leastGain };
    for (let width = to - from; width >= 2 * MIN_LEVEL_POINTS; width >>= 1) {
      for (let start = from; start < to; start += width >> 1) {
        const end = Math.min(to, start + width);
        for (let cut = start + MIN_LEVEL_POINTS; cut <= end - MIN_LEVEL_POINTS; cut++) {
          const step = (sums[end] - sums[cut]) / (end - cut) - (sums[cut] - sums[start]) / (cut - start);
          const gain = (step ** 2 * (cut - start) * (end - cut)) / (end - start);
          if (gain > best.gain) best = { gain, cut };
        }
      }
    }
    if (best.cut === undefined) continue;
    cuts.push(best.cut);
    stretches.push([from, best.cut], [best.cut, to]);
  }
  return cuts.sort((a, b) => a - b);
}

/** The index of the first point of each new level whose median lies at least `leastStep` from the one before. */
export function changePoints(series: number[], leastStep: number): number[] {
  if (series.length < 2 * MIN_LEVEL_POINTS) return [];
  const spread = noiseOf(series);
  const flicker = spread === 0 ? flickerOf(series) : 0;
  const noise = spread + flicker;
  const values = withoutOutliers(series, noise);
  const edges = [
    0,
    ...candidates(values, Math.max(3 * Math.log(values.length) * noise ** 2, leastStep ** 2 / 4, 1e-18)),
    values.length,
  ];
  const levelOf = (from: number, to: number): Moments & { median: number } => {
    const { count, mean, variance } = momentsOf(values.slice(from, to));
    // The median is of the points as they are, since it is what a reader is shown.
    return { count, mean, variance: Math.max(variance, flicker ** 2), median: median(series.slice(from, to)) };
  };
  const strengthAt = (at: number): number => {
    const before = levelOf(edges[at - 1], edges[at]);
    const after = levelOf(edges[at], edges[at + 1]);
    // The cut was chosen as the best of all places, which the test must allow for.
    const { p, interval } = independentDifference(before, after, ALPHA.history);
    const step = Math.abs(after.median - before.median);
    const clear = p < ALPHA.history / values.length || step > PLAIN_STEP * noise;
    // A step within a standard error or so of the threshold would come and go as points are added.
    const margin = (interval[1] - interval[0]) / 6;
    const verdict = verdictOn({ size: Math.max(0, step - margin), interval: null, clear }, leastStep);
    return verdict === "better" ? Number.POSITIVE_INFINITY : step;
  };
  const strengths = edges.map((_, at) =>
    at === 0 || at === edges.length - 1 ? Number.POSITIVE_INFINITY : strengthAt(at),
  );
  // The weakest cut goes first, since its neighbours then rest on longer levels.
  for (let weakest = Math.min(...strengths); Number.isFinite(weakest); weakest = Math.min(...strengths)) {
    const at = strengths.indexOf(weakest);
    edges.splice(at, 1);
    strengths.splice(at, 1);
    for (const next of [at - 1, at]) if (next > 0 && next < edges.length - 1) strengths[next] = strengthAt(next);
  }
  return edges.slice(1, -1);
}

/** For each cut, whether the series crosses it by degrees. Noise makes some place in any slope look like a step. */
function gradualAmong(
  cuts: number[],
  meetings: Meeting[],
  values: number[],
  leastStep: number,
  noise: number,
): boolean[] {
  const goesOn = (at: number, holds: (other: number) => boolean): boolean =>
    [at - 1, at + 1].some((other) => meetings[other]?.sign === meetings[at].sign && holds(other));
  const plainly = meetings.map(({ ends, slopeP, stepsGain }, at) => {
    if (stepsGain < 0 || (slopeP < ALPHA.drift.atCut && Math.abs(ends[1] - ends[0]) < leastStep)) return true;
    const maySlope = slopeP < ALPHA.drift.hinted || goesOn(at, () => true);
    return maySlope && stepsGain < 2 * Math.log(values.length) * noise ** 2;
  });
  // Where a steep drift begins, no line fits either.
  const isSmall = (at: number): boolean => Math.abs(values[cuts[at]] - values[cuts[at] - 1]) < leastStep;
  return plainly.map((isPlain, at) => isPlain || (isSmall(at) && goesOn(at, (other) => plainly[other])));
}

/** The steps of at least `leastStep`, and the stretches between them that move as far by degrees. */
export function movesIn(series: number[], leastStep: number): Move[] {
  if (series.length < 2 * MIN_LEVEL_POINTS) return [];
  const noise = noiseOf(series);
  const values = withoutOutliers(series, noise);
  const cuts = changePoints(series, leastStep);
  const edges = [0, ...cuts, series.length];
  const meetings = cuts.map((cut, at) => meetingOf(values.slice(edges[at], cut), values.slice(cut, edges[at + 2])));
  const isGradual = gradualAmong(cuts, meetings, values, leastStep, noise);
  const shifts = cuts.flatMap((cut, at): Move[] => {
    const ends = isGradual[at - 1] || isGradual[at + 1] ? meetings[at].ends : undefined;
    return isGradual[at] ? [] : [{ kind: "shift", from: edges[at], cut, to: edges[at + 2], ends }];
  });
  const turns = cuts.flatMap((cut, at) => {
    if (!isGradual[at] || !isGradual[at + 1] || meetings[at].sign === meetings[at + 1].sign) return [];
    const heights = values.slice(cut, cuts[at + 1]).map((value) => value * meetings[at].sign);
    return cut + heights.indexOf(max(heights));
  });
  const starts = [0, ...shifts.map(({ cut }) => cut), ...turns].sort((a, b) => a - b);
  const drifts = starts.flatMap((from, at): Move[] => {
    const to = starts[at + 1] ?? series.length;
    const ends = driftIn(values.slice(from, to), leastStep);
    return ends ? [{ kind: "drift", from, cut: Math.floor((from + to) / 2), to, ends }] : [];
  });
  return [...shifts, ...drifts];
}
