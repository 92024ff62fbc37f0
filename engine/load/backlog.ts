// Does a backlog grow? A flush or a stall lifts latency at once, and lets it fall back to the same floor. A backlog
// lifts the floor. So the trend of mean latency is believed only as far as swings and noise cannot explain it.

import { median, quantile, sum } from "simple-statistics";
import { BACKLOG_LIMIT_MS_PER_SECOND } from "../stats/thresholds.ts";
import { type LatencyPoint, type Stretch, type Stretches, stretchesOf } from "./stretches.ts";

/** Slopes are latency over due time, without a unit. */
const LIMIT = BACKLOG_LIMIT_MS_PER_SECOND / 1000;
/** Rows that leave together have a slope of -1. A floor that falls half as steeply is the side of one swing. */
const SIDE_OF_A_SWING = -0.5;
/** Fewer stretches than this show no shape. */
const FEWEST_POINTS = 4;
/** A target starts empty, and its batches may take this share of the run to reach their size. */
const SETTLING_SHARE = 0.2;
/** A swing's height is this quantile of the heights above the floor, which one brief stall does not reach. */
const SWING_QUANTILE = 0.75;
/** The most that a cycle's phase moves the trend, in swings over the run's length. */
const TREND_SWINGS = 2;
/** Two standard errors of a slope through n points, in median residuals ÷ √n over the run's length. */
const TREND_RESIDUALS = 10;
/** The troughs of a cycle differ by this share of its fall, since timers are not exact. */
const TROUGH_JITTER = 0.06;
/** The troughs of mean latency differ by this many stretches' length, by where in a stretch the flush falls. */
const MEAN_TROUGH_STRETCHES = 2;
/** A climb at the end must rise this far besides its largest step, and so many times as far as latency strayed before. */
const CLIMB = { leastUs: 15_000, strays: 1.5, strayQuantile: 0.9 };
/** Means scatter more, so more of them rise in a row by chance. */
const CLIMB_STEPS = { quickest: 4, means: 7 };

/** Of its pairs of points, the share that must rise; how far, of its first; and how many times slower a few rows are. */
const STEADY = { leastPoints: 6, risingShare: 0.95, riseShare: 0.1, farOut: 10 };

export interface Backlog {
  /** Null where the run cannot show it. For a backlog that began late, it is the growth since then. */
  growthMsPerSecond: number | null;
  /** The due time from which it grew, where that was not the start. */
  fromDueUs?: number;
  shortForCycle?: boolean;
  /** Only its slowest rows have it. */
  ofAFew?: boolean;
}

type Points = LatencyPoint[];

const slopeOf = (from: LatencyPoint, to: LatencyPoint): number =>
  (to.latencyUs - from.latencyUs) / (to.dueUs - from.dueUs);
const lastOf = (points: Points): LatencyPoint => points[points.length - 1];
const spanUsOf = (points: Points): number => lastOf(points).dueUs - points[0].dueUs;

/** The median slope between all pairs (Theil and Sen). NaN without a pair. */
function trendOf(points: Points): number {
  const slopes = points.flatMap((from, at) => points.slice(at + 1).map((to) => slopeOf(from, to)));
  return slopes.length === 0 ? Number.NaN : median(slopes);
}

/** In order of due time, one for each. Rows that are replayed can share a due time. */
function ordered(points: Points): Points {
  return points.sort((a, b) => a.dueUs - b.dueUs).filter((point, at) => at === 0 || point.dueUs > points[at - 1].dueUs);
}

/** The corners of a string that is pulled tight under the points: their lower convex hull. */
function cornersUnder(points: Points): Points {
  const corners: Points = [];
  for (const point of points) {
    while (corners.length > 1) {
      const [before, corner] = corners.slice(-2);
      if (slopeOf(before, corner) < slopeOf(corner, point)) break;
      corners.pop();
    }
    corners.push(point);
  }
  return corners;
}

/** The slope of that string halfway along, which is the line under all points that lies closest to them. */
function floorSlopeOf(points: Points): number {
  const corners = cornersUnder(points);
  const after = corners.findIndex(({ dueUs }) => dueUs > points[0].dueUs + spanUsOf(points) / 2);
  return slopeOf(corners[after - 1], corners[after]);
}

/** Each point's height above the highest line of this slope that lies under them all. */
function heightsUs(points: Points, slope: number): number[] {
  const levels = points.map(({ dueUs, latencyUs }) => latencyUs - slope * (dueUs - points[0].dueUs));
  const lowest = Math.min(...levels);
  return levels.map((level) => level - lowest);
}

function deepestFallUs(points: Points): number {
  return Math.max(...points.flatMap((from, at) => points.slice(at).map((to) => from.latencyUs - to.latencyUs)));
}

/** The points to which latency never came back down. */
function lowsOf(points: Points): Points {
  return points.filter((point, at) => points.slice(at + 1).every((later) => later.latencyUs > point.latencyUs));
}

/** A run can end while latency still falls from a flush or a stall. How low it would have gone is not known. */
function withoutLastFall(points: Points): Points {
  const low = lowsOf(points).findLast((point) => points.indexOf(point) < points.length - FEWEST_POINTS);
  if (low === undefined) return points;
  const end = points.indexOf(low) + 1;
  return trendOf(points.slice(end)) <= -LIMIT ? points.slice(0, end) : points;
}

/**
 * The floor's slope, and how far latency swings above it. Undefined where the run does not hold two troughs.
 * A trough is known only to within `gapUs`, the time between the last point before a flush and the flush.
 */
function floorOf(points: Points, gapUs: number): { slope: number; swingUs: number } | undefined {
  const whole = floorSlopeOf(points);
  const judged = whole < LIMIT ? points : withoutLastFall(points);
  if (judged.length < FEWEST_POINTS) return undefined;
  const withStart = Math.min(whole, floorSlopeOf(judged));
  if (withStart <= SIDE_OF_A_SWING) return undefined;
  const settled = floorSlopeOf(judged.slice(Math.floor(judged.length * SETTLING_SHARE)));
  const slope = settled > SIDE_OF_A_SWING ? Math.min(withStart, settled) : withStart;
  const swingUs = quantile(heightsUs(points, slope), SWING_QUANTILE);
  // A run starts and ends partway through a swing, so its first and last troughs lie closer together than its ends.
  const troughsApartUs = Math.max(swingUs, Math.min(spanUsOf(judged), spanUsOf(points) - 2 * swingUs));
  const level = Math.abs(slope) * troughsApartUs <= gapUs + TROUGH_JITTER * Math.min(swingUs, deepestFallUs(points));
  return { slope: level ? 0 : slope, swingUs };
}

/** A backlog that began partway, as on a ramp. Latency climbs step by step to the end, where a stall is one step. */
function lastClimbOf(points: Points, leastSteps: number): { slope: number; fromDueUs: number } | undefined {
  const corners = cornersUnder(points);
  const foot = corners.find((corner, at) => at + 1 < corners.length && slopeOf(corner, corners[at + 1]) >= LIMIT);
  if (foot === undefined) return undefined;
  const before = points.slice(0, points.indexOf(foot));
  // A floor that rises from its first trough has risen from the start.
  if (before.length < FEWEST_POINTS || floorSlopeOf(before) <= SIDE_OF_A_SWING) return undefined;
  const lows = lowsOf(points.slice(before.length));
  if (lows.length <= leastSteps) return undefined;
  const stepsUs = lows.slice(1).map((low, at) => low.latencyUs - lows[at].latencyUs);
  const strayUs = quantile(heightsUs(before, 0), CLIMB.strayQuantile);
  if (sum(stepsUs) - Math.max(...stepsUs) < Math.max(CLIMB.leastUs, CLIMB.strays * strayUs)) return undefined;
  const slope = trendOf(lows);
  return slope < LIMIT ? undefined : { slope, fromDueUs: foot.dueUs };
}

/** How far the trend of these points can be off through their scatter alone, times the run's length. */
function scatterUs(means: Points, trend: number): number {
  const heights = heightsUs(means, trend);
  const middle = median(heights);
  return (TREND_RESIDUALS * median(heights.map((height) => Math.abs(height - middle)))) / Math.sqrt(means.length);
}

/** The slope of points of which nearly each is slower than all before it, as those of one queue that grows are. */
export function steadyClimbOf(points: Points): number | undefined {
  if (points.length < STEADY.leastPoints) return undefined;
  const rises = points.flatMap((from, at) => points.slice(at + 1).map((to) => to.latencyUs > from.latencyUs));
  const slope = trendOf(points);
  const isLarge = slope * spanUsOf(points) >= Math.max(CLIMB.leastUs, STEADY.riseShare * points[0].latencyUs);
  return rises.filter(Boolean).length >= STEADY.risingShare * rises.length && isLarge && slope >= LIMIT
    ? slope
    : undefined;
}

/** One kind of row in hundreds can queue behind its like, and lift neither the floor nor the means. */
function climbOfTheSlowest(stretches: Stretch[]): number | undefined {
  const slowest = ordered(stretches.map((stretch) => stretch.slowest));
  const usualUs = median(stretches.map(({ quickest }) => quickest.latencyUs));
  const leastUs = Math.max(
    usualUs * STEADY.farOut,
    Math.max(...slowest.map(({ latencyUs }) => latencyUs)) / STEADY.farOut,
  );
  const farOut = slowest.filter(({ latencyUs }) => latencyUs >= leastUs);
  const lasts = farOut.length > 0 && spanUsOf(farOut) >= spanUsOf(slowest) / 2;
  return lasts ? steadyClimbOf(farOut) : undefined;
}

function backlogOfAll(stretches: Stretch[]): Backlog {
  const means = ordered(stretches.map(({ mean }) => mean));
  const quickest = ordered(stretches.map((stretch) => stretch.quickest));
  if (means.length < 2) return { growthMsPerSecond: null };
  const trend = trendOf(means);
  if (quickest.length < FEWEST_POINTS) return { growthMsPerSecond: trend * 1000 };

  const spanUs = spanUsOf(means);
  const floor = floorOf(quickest, spanUs / sum(stretches.map(({ rows }) => rows)));
  if (floor === undefined) return { growthMsPerSecond: null, shortForCycle: true };
  // One overloaded partition among idle ones lifts only the means, whose troughs are less sharp.
  const floorOfMeans = floorOf(means, (MEAN_TROUGH_STRETCHES * spanUs) / means.length);
  const floorSlope = floorOfMeans?.slope ? Math.max(floor.slope, floorOfMeans.slope) : floor.slope;
  const doubt = (TREND_SWINGS * floor.swingUs + scatterUs(means, trend)) / spanUs;
  const slope = Math.min(Math.max(floorSlope, trend - doubt), trend + doubt);
  const climb = lastClimbOf(quickest, CLIMB_STEPS.quickest) ?? lastClimbOf(means, CLIMB_STEPS.means);
  return { growthMsPerSecond: Math.max(slope, climb?.slope ?? slope) * 1000, fromDueUs: climb?.fromDueUs };
}

export function backlogOf(run: Stretches): Backlog {
  const stretches = stretchesOf(run);
  const ofAll = backlogOfAll(stretches);
  const slope =
    stretches.length > 0 && (ofAll.growthMsPerSecond ?? 0) < LIMIT * 1000 ? climbOfTheSlowest(stretches) : undefined;
  return slope === undefined ? ofAll : { growthMsPerSecond: slope * 1000, ofAFew: true };
}
