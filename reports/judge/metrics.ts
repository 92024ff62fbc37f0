// Which of a result's metrics are judged, and how large a change of each must be to matter.

import { median, medianAbsoluteDeviation } from "simple-statistics";
import type { Metric, Result } from "../../engine/formats/report.ts";
import { metricFrom } from "../../engine/stats/estimate.ts";
import { MIN_RANKED } from "../../engine/stats/ranks.ts";
import {
  KEEPS_UP_THRESHOLD_PERCENT,
  MIN_FORKS,
  NO_WORK_NS,
  PERCENTILE_THRESHOLDS,
  STRAY,
} from "../../engine/stats/thresholds.ts";
import { conversionFactor, floorOf, kindOf } from "./units.ts";

// A profiler's totals and rates follow the score or the length of the run, and a sample's extremes are one reading.
const NOT_JUDGED =
  /^(gc\.(?!alloc\.rate\.norm$)|compiler\.|class\.|safepoints\.|mempool\.)|(^|[·:])p(?!0\.99$)[01]\.\d+$/;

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
  // In a group of JMH, the method's name comes first.
  const percentile = PERCENTILE_THRESHOLDS.get(name.replace(/^.*:/, ""));
  if (percentile) {
    const smallest = percentile.ms * (conversionFactor("ms", unit) ?? 1);
    return Math.max(percent, percentile.percent, smallest && asPercent(smallest));
  }
  return floorOf(unit) > 0 ? Math.max(percent, asPercent(floorOf(unit))) : percent;
}

/** A tool that crashed writes a time or a size of 0, and a loop that was skipped or compiled away takes next to none. */
export function showsNoWork(before: Metric, after: Metric): boolean {
  const { kind, size } = kindOf(before.unit);
  const [wasNs, isNs] = [before, after].map(({ score }) => (score ?? 0) * size);
  return (kind === "bytes" || kind.split("/")[0] === "time") && isNs < NO_WORK_NS.under && wasNs >= NO_WORK_NS.from;
}

/** Each fork counts by its mean, so a few disturbed samples in a baseline's would hide a slowdown. Ranks see to fewer forks. */
export function withoutStrays(metric: Metric): Metric {
  const forks = metric.forks.map((fork) => {
    if (fork.length < MIN_RANKED) return fork;
    const middle = median(fork);
    const reach = Math.max(STRAY.share * middle, STRAY.deviations * medianAbsoluteDeviation(fork));
    return fork.filter((value) => Math.abs(value - middle) <= reach);
  });
  const isWhole = forks.length < MIN_FORKS || forks.flat().length === metric.forks.flat().length;
  return isWhole ? metric : { ...metric, ...metricFrom(forks, metric.unit, metric.direction) };
}
