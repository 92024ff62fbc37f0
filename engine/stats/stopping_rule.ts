// When a live comparison has learned what it was asked. The sequential test allows looking after every pair.
import type { Interval } from "./estimate.ts";
import { largeSlowdownPercent } from "./thresholds.ts";

/** One metric of one side, as it is judged so far. */
export interface Standing {
  verdict: string;
  ratio: number | null;
  change_percent: number | null;
  interval_percent: Interval | null;
  threshold_percent: number;
}

/**
 * Whether more pairs would hardly change its word. Noise can carry a change that is real, but too small to matter, past
 * the threshold for a few pairs. So a change must pass the threshold by half of the way to its interval's end.
 */
export function isSettled({ verdict, change_percent, interval_percent, threshold_percent }: Standing): boolean {
  // The gate has its answer, but a gain is worth confirming.
  if (verdict === "not_slower") return (change_percent ?? 0) < threshold_percent;
  if (verdict !== "worse" && verdict !== "better") return verdict !== "inconclusive";
  if (change_percent === null || interval_percent === null) return true;
  const [low, high] = interval_percent;
  const endTowardsZero = verdict === "worse" ? high : low;
  return Math.abs(change_percent + endTowardsZero) / 2 >= threshold_percent;
}

/** The main metric comes first. With `widthPercent`, its interval must be that narrow, whatever the verdict. */
export function isDecided(metrics: Standing[], widthPercent?: number): boolean {
  const [main] = metrics;
  if (widthPercent !== undefined && main.ratio !== null) {
    const [low, high] = main.interval_percent ?? [0, Number.POSITIVE_INFINITY];
    return (high - low) / main.ratio <= widthPercent;
  }
  if (!isSettled(main)) return false;
  // Once the gate is sure to fail, no other metric can change that.
  return metrics.some((metric) => metric.verdict === "worse" && isSettled(metric)) || metrics.every(isSettled);
}

/** It has no verdict yet, and would be worse if what it reads now held. */
export function looksWorse({ verdict, change_percent, threshold_percent }: Standing): boolean {
  return verdict === "inconclusive" && change_percent !== null && change_percent <= -threshold_percent;
}

export function rulesOutLargeSlowdown({ interval_percent, threshold_percent }: Standing): boolean {
  return interval_percent !== null && interval_percent[0] > -largeSlowdownPercent(threshold_percent);
}

/** One of them is surely worse, and none of the others looks it. */
export function hasFailed(metrics: Standing[]): boolean {
  return metrics.some((metric) => metric.verdict === "worse" && isSettled(metric)) && !metrics.some(looksWorse);
}
