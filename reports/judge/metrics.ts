// Which of a result's metrics are judged, and how large a change of each must be to matter.

import type { Metric, Result } from "../../engine/formats/report.ts";
import { KEEPS_UP_THRESHOLD_PERCENT, P99_THRESHOLD } from "../../engine/stats/thresholds.ts";
import { conversionFactor, floorOf } from "./units.ts";

// A profiler's totals and rates follow the score or the length of the run, and a sample's extremes are one reading.
const NOT_JUDGED = /^(gc\.(?!alloc\.rate\.norm$)|compiler\.|class\.|safepoints\.|mempool\.)|(^|[·:])p[01]\.\d+$/;

/** A paced pipeline's score is only the offered rate. */
export function isPaced({ pipeline, secondary }: Result): boolean {
  return (pipeline?.offered_rate_rows_per_second ?? 0) > 0 || "keeps_up" in secondary;
}

/** By name, the main one first. */
export function judgedMetrics(result: Result): Map<string, Metric> {
  const secondary = Object.entries(result.secondary).filter(
    ([name, { score }]) => score !== null && name !== "score" && !NOT_JUDGED.test(name),
  );
  return new Map(isPaced(result) && secondary.length > 0 ? secondary : [["score", result], ...secondary]);
}

/** The threshold for one metric, where `percent` is the benchmark's. */
export function thresholdOf(name: string, { unit, score }: Metric, percent: number): number {
  const asPercent = (amount: number): number => (100 * amount) / Math.max(score ?? 0, floorOf(unit), amount / 1e3);
  if (name === "keeps_up") return KEEPS_UP_THRESHOLD_PERCENT;
  if (name === "p99") {
    const smallest = P99_THRESHOLD.ms * (conversionFactor("ms", unit) ?? 1);
    return Math.max(percent, P99_THRESHOLD.percent, asPercent(smallest));
  }
  return floorOf(unit) > 0 ? Math.max(percent, asPercent(floorOf(unit))) : percent;
}
