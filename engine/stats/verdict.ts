// The one rule from a change to a word, whatever evidence the change rests on.

import type { Interval } from "./estimate.ts";
import { KEPT_MEMORY_FACTOR } from "./thresholds.ts";

const ROUNDING = 1e-9;

export type Word = "better" | "worse" | "equivalent" | "not_slower" | "inconclusive";

export interface Gain {
  /** Positive is favourable. It is in the threshold's unit, as the interval is. */
  size: number;
  interval: Interval | null;
  /** Whether the evidence rules out that nothing changed. */
  clear: boolean;
  /** Where only a loss matters: the least that the gain can be. */
  slowEnd?: number;
}

export function verdictOn({ size, interval, clear, slowEnd }: Gain, threshold: number): Word {
  if (clear && Math.abs(size) >= threshold - ROUNDING) return size > 0 ? "better" : "worse";
  if (interval?.every((end) => Math.abs(end) <= threshold)) return "equivalent";
  return slowEnd !== undefined && slowEnd >= -threshold ? "not_slower" : "inconclusive";
}

/** Whether one side surely keeps more memory than the other. */
export function keepsMore(one: { bytes_per_op: number }, other: { at_most_bytes_per_op: number }): boolean {
  return one.bytes_per_op >= KEPT_MEMORY_FACTOR * other.at_most_bytes_per_op;
}
