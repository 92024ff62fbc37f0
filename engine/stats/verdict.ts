// The one rule from a change to a word, whatever evidence the change rests on.
import type { Interval } from "./estimate.ts";

const ROUNDING = 1e-9;

export type Word = "better" | "worse" | "equivalent" | "inconclusive";

export interface Gain {
  /** Positive is favourable. It is in the threshold's unit, as the interval is. */
  size: number;
  interval: Interval | null;
  /** Whether the evidence rules out that nothing changed. */
  clear: boolean;
}

export function verdictOn({ size, interval, clear }: Gain, threshold: number): Word {
  if (clear && Math.abs(size) >= threshold - ROUNDING) return size > 0 ? "better" : "worse";
  return interval?.every((end) => Math.abs(end) <= threshold) ? "equivalent" : "inconclusive";
}
