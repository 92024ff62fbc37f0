// A series can also move a little at each point. Then no single point is to blame, although its levels differ.

import { mean, sum, twoSidedP, variance } from "./estimate.ts";
import { ALPHA, MIN_DRIFT_POINTS, MIN_LEVEL_POINTS } from "./thresholds.ts";

/** Lines with one slope through several runs of points. `p` is for "they are level". */
function parallelLines(runs: number[][]): { slope: number; p: number; valueAt(run: number, at: number): number } {
  const means = runs.map(mean);
  const middleOf = (run: number): number => (runs[run].length - 1) / 2;
  const points = runs.flatMap((values, run) => values.map((value, at) => [at - middleOf(run), value - means[run]]));
  const width = sum(points.map(([x]) => x * x));
  const slope = sum(points.map(([x, y]) => x * y)) / width;
  const freedom = points.length - runs.length - 1;
  const error = Math.sqrt(sum(points.map(([x, y]) => (y - slope * x) ** 2)) / freedom / width);
  return {
    slope,
    p: twoSidedP(slope / error, freedom),
    valueAt: (run, at) => means[run] + slope * (at - middleOf(run)),
  };
}

/** How two neighbouring levels meet. */
export interface Meeting {
  /** 1 where the second is higher, and otherwise -1. */
  sign: number;
  /** Their values at that place, by lines of one slope. */
  ends: [number, number];
  /** The p for "they are level", or 1 where they slope away from each other. */
  slopeP: number;
  /** The squared error that a step saves over one line through both. */
  stepsGain: number;
}

export function meetingOf(before: number[], after: number[]): Meeting {
  // A long level would hide the slope of the part that lies near.
  const near = Math.max(MIN_DRIFT_POINTS, Math.min(before.length, after.length));
  const runs = [before.slice(-near), after.slice(0, near)];
  const { slope, p, valueAt } = parallelLines(runs);
  const sign = mean(runs[1]) > mean(runs[0]) ? 1 : -1;
  const line = parallelLines([runs.flat()]);
  const lineError = sum(runs.flat().map((value, at) => (value - line.valueAt(0, at)) ** 2));
  const stepError = sum(runs.map((run) => variance(run) * (run.length - 1)));
  return {
    sign,
    ends: [valueAt(0, runs[0].length - 0.5), valueAt(1, -0.5)],
    slopeP: slope * sign > 0 ? p : 1,
    stepsGain: lineError - stepError,
  };
}

/** Where points with no step among them have clearly moved by `least` or more: the levels at their start and end. */
export function driftIn(values: number[], least: number): [number, number] | undefined {
  if (values.length < MIN_DRIFT_POINTS) return undefined;
  const { slope, p } = parallelLines([values]);
  // One line through all of them would overshoot where the drift begins or ends partway.
  const third = Math.max(MIN_LEVEL_POINTS, Math.floor(values.length / 3));
  const start = parallelLines([values.slice(0, third)]).valueAt(0, 0);
  const end = parallelLines([values.slice(-third)]).valueAt(0, third - 1);
  const moved = Math.min(Math.abs(slope) * (values.length - 1), (end - start) * Math.sign(slope));
  return p < ALPHA.drift.whole && moved >= least && moved > 0 ? [start, end] : undefined;
}
