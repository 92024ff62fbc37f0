import { NS_PER_TIME_UNIT } from "../../engine/base/quantity.ts";
import type { Metric } from "../../engine/formats/report.ts";

const NS_PER: Record<string, number> = {
  ...NS_PER_TIME_UNIT,
  µs: 1e3,
  μs: 1e3,
  sec: 1e9,
  m: 60e9,
  nanoseconds: 1,
  microseconds: 1e3,
  milliseconds: 1e6,
  second: 1e9,
  seconds: 1e9,
  minute: 60e9,
  h: 3600e9,
  hour: 3600e9,
};
const BYTES_PER: Record<string, number> = {
  B: 1,
  bytes: 1,
  kB: 1e3,
  KB: 1e3,
  MB: 1e6,
  GB: 1e9,
  KiB: 2 ** 10,
  MiB: 2 ** 20,
  GiB: 2 ** 30,
};
const MEMORY = /^([kmg]i?b|b|bytes?|allocs|allocations)$/i;
const FAULTS = /^(errors?|failures?|timeouts?|retries|drops)$/i;
const STEPS = /^(instructions|calls|queries|count|gas)$/i;
const PER = /\s*\/\s*|[-_ ]per[-_ ]/;
/** Beside a unit of time, as in "ops_sec", these may make a rate. */
const COUNTED = /^([kmg]?ops|reqs?|requests|msgs|messages|rows|items|events|queries|bytes)$/i;

/** Letter case tells "Ms" from "ms", but not "Sec" from "sec". */
const spelled = (word: string): string => (word.length > 2 ? word.toLowerCase() : word);

export function isTimeUnit(text: string): boolean {
  return Object.hasOwn(NS_PER, spelled(text));
}

function measureOf(word: string): { kind: string; size: number } {
  if (isTimeUnit(word)) return { kind: "time", size: NS_PER[spelled(word)] };
  const [, prefix, counted] = /^([kKMG])(ops|req|msgs?|rows)$/.exec(word) ?? [];
  if (counted) return { kind: counted, size: BYTES_PER[`${prefix}B`] };
  if (Object.hasOwn(BYTES_PER, word)) return { kind: "bytes", size: BYTES_PER[word] };
  // A stored result may spell "ms/pass" as "ms/pas".
  return { kind: word.replace(/ss$/, "s"), size: 1 };
}

/** "us/op" is 1,000 of the kind "time/op". */
export function kindOf(unit: string): { kind: string; size: number } {
  const parts = unit.split("/").map(measureOf);
  const [above, below = 1] = parts.map(({ size }) => size);
  return { kind: parts.map(({ kind }) => kind).join("/"), size: above / below };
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
  const { direction, direction_unknown, exact, score, interval, forks, summary } = metric;
  return {
    unit,
    direction,
    direction_unknown,
    exact,
    score: score === null ? null : score * factor,
    interval: interval && [interval[0] * factor, interval[1] * factor],
    forks: forks.map((fork) => fork.map((value) => value * factor)),
    summary: summary && { ...summary, standard_deviation: summary.standard_deviation * factor },
  };
}

/** For a metric that does not say: a rate should rise, and time and memory should fall. Null for any other unit. */
export function directionOf(unit: string): Metric["direction"] | null {
  const [above, below = ""] = unit.split(PER);
  // Go's own metrics put what they measure before the unit, as in "p99-ns" and "peak-RSS-bytes".
  const words = above.split(/[-_ ]/);
  if (words.some(isTimeUnit)) return words.some((word) => COUNTED.test(word)) ? null : "lower";
  if (words.some((word) => FAULTS.test(word))) return "lower";
  if (unit === "share" || isTimeUnit(below) || /^cycles?$/.test(below)) return "higher";
  return words.some((word) => MEMORY.test(word)) ? "lower" : null;
}

/** Whether a value in this unit is counted, as allocations and sizes are, so that one reading is enough. */
export function isCounted(unit: string): boolean {
  const words = unit.split(PER)[0].split(/[-_ ]/);
  return !isTimed(unit) && words.some((word) => MEMORY.test(word) || STEPS.test(word));
}

/** Whether a slower host changes a value in this unit. */
export function isTimed(unit: string): boolean {
  return unit.split(/[-_ /]/).some(isTimeUnit);
}

/** No allocation reads as 0.00009 B/op, and twice that is no regression. */
export function floorOf(unit: string): number {
  return unit === "B/op" ? 1 : Number.NEGATIVE_INFINITY;
}
