// When a live comparison has learned what it was asked. The sequential test allows looking after every pair.
import type { Interval } from "./estimate.ts";

/** One metric of one side, as it is judged so far. */
export interface Standing {
  verdict: string;
  ratio: number | null;
  change_percent: number | null;
  interval_percent: Interval | null;
  threshold_percent: number;
}

/** The main metric comes first. With `widthPercent`, its interval must be that narrow, whatever the verdict. */
export function isDecided(metrics: Standing[], widthPercent?: number): boolean {
  const [main] = metrics;
  if (widthPercent !== undefined && main.ratio !== null) {
    const [low, high] = main.interval_percent ?? [0, Number.POSITIVE_INFINITY];
    return (high - low) / main.ratio <= widthPercent;
  }
  if (main.verdict === "inconclusive") return false;
  // Once the gate is sure to fail, no other metric can change that.
  return (
    metrics.some(({ verdict }) => verdict === "worse") || metrics.every(({ verdict }) => verdict !== "inconclusive")
  );
}

/** It has no verdict yet, and would be worse if what it reads now held. */
export function looksWorse({ verdict, change_percent, threshold_percent }: Standing): boolean {
  return verdict === "inconclusive" && change_percent !== null && change_percent <= -threshold_percent;
}
