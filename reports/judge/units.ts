import { NS_PER_TIME_UNIT } from "../../engine/base/quantity.ts";
import type { Metric } from "../../engine/formats/report.ts";

const NS_PER: Record<string, number> = { ...NS_PER_TIME_UNIT, µs: 1e3, μs: 1e3, sec: 1e9, m: 60e9 };

export function isTimeUnit(text: string): boolean {
  return Object.hasOwn(NS_PER, text);
}

/** "us/op" is 1,000 of the kind "time/op". */
function kindOf(unit: string): { kind: string; size: number } {
  const parts = unit.split("/");
  const [above, below = 1] = parts.map((part) => (isTimeUnit(part) ? NS_PER[part] : 1));
  return { kind: parts.map((part) => (isTimeUnit(part) ? "time" : part)).join("/"), size: above / below };
}

/** What to multiply by to get from one unit to another; null when they measure different things. */
export function conversionFactor(from: string, to: string): number | null {
  if (from === to) return 1;
  const source = kindOf(from);
  const target = kindOf(to);
  return source.kind === target.kind ? source.size / target.size : null;
}

export function inUnit(metric: Metric, unit: string): Metric | null {
  const factor = conversionFactor(metric.unit, unit);
  if (factor === null) return null;
  if (metric.unit === unit) return metric;
  const { direction, score, interval, forks, summary } = metric;
  return {
    unit,
    direction,
    score: score === null ? null : score * factor,
    interval: interval && [interval[0] * factor, interval[1] * factor],
    forks: forks.map((fork) => fork.map((value) => value * factor)),
    summary: summary && { ...summary, standard_deviation: summary.standard_deviation * factor },
  };
}

/** For a metric that does not say: more in a unit of time is better, and less of anything else. */
export function directionOf(unit: string): Metric["direction"] {
  const [above, below] = unit.split("/");
  return unit === "share" || (isTimeUnit(below) && !isTimeUnit(above)) ? "higher" : "lower";
}

/** No allocation reads as 0.00009 B/op, and twice that is no regression. */
export function floorOf(unit: string): number {
  return unit === "B/op" ? 1 : Number.NEGATIVE_INFINITY;
}
