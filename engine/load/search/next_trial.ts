// Chooses the next rate to try. It keeps nothing but the trials, so a verdict that is overturned reopens the search.

import type { Trial } from "../../formats/capacity.ts";
import { BACKLOG_LIMIT_MS_PER_SECOND, ROUTE } from "../../stats/thresholds.ts";
import { overlapOf } from "../routes/route_verdicts.ts";
import { deliveryOf, endsOf, type Point } from "./ends.ts";

/** It is low because a service keeps an overload's backlog, which the next trial must wait for. */
const FIRST_RATE = 250;
const LOWEST_RATE = 2;
const GROWTH = 4;
/** Each end of the bracket needs this many trials that agree, and more than disagree. */
const REPEATS = 2;
export const MAX_TRIALS = 60;
/** A target that delivers less than this share of the rate is overloaded. */
const OVERLOADED_SHARE = 0.97;
const WIDE_BRACKET = 1.5;
/**
 * Steps in widths of the finished bracket: to below a hint, so that both ends are clear of it; to the bracket's other
 * end, with room for rounding; and the least that is worth a trial.
 */
const STEP = { underHint: 0.55, closing: 0.95, least: 0.3 };

/** The rows that a trial gives a route which may queue, and the longest that it lasts for that. */
const FOR_RARE_ROUTES = { short: { rows: 10, mostMs: 20_000 }, long: { rows: 30, mostMs: 60_000 } };

export interface SearchOptions {
  precisionPercent: number;
  maxRate: number;
  /** Whether the answer must also hold in one long trial. */
  confirm: boolean;
}

export interface NextTrial {
  rate: number;
  purpose: Trial["purpose"];
}

/** An overloaded target shows its capacity as what it delivers. */
function hintOf({ rate, trials }: Point): number | undefined {
  const delivery = deliveryOf(trials[trials.length - 1]);
  return delivery && delivery < OVERLOADED_SHARE * rate ? delivery : undefined;
}

const rounded = (rate: number): number => Number(rate.toPrecision(4));

/** Rates that would close the bracket in fewer trials than halving it does. */
function guessesBetween(low: Point, high: Point, hint: number | undefined, width: number): number[] {
  if (hint !== undefined) {
    const lowIsNear = low.rate >= hint / width && low.rate <= hint;
    return [hint / width ** STEP.underHint, ...(lowIsNear ? [low.rate * width ** STEP.closing] : [])].map(rounded);
  }
  // A backlog that grows, but by less than the bracket's width, is a slight overload.
  const slight = high.trials.some(({ sample }) => {
    const growth = sample.backlog_growth_ms_per_second ?? 0;
    return growth >= BACKLOG_LIMIT_MS_PER_SECOND && 1 + growth / 1000 < width;
  });
  return slight && high.rate > low.rate * WIDE_BRACKET ? [rounded(high.rate / width ** STEP.closing)] : [];
}

/** Undefined where rounding leaves no rate between the two. */
function rateBetween(low: Point, high: Point, hint: number | undefined, width: number): number | undefined {
  const guess = guessesBetween(low, high, hint, width).find(
    (rate) => rate > low.rate * width ** STEP.least && rate < high.rate,
  );
  const rate = guess ?? rounded(Math.sqrt(low.rate * high.rate));
  return rate > low.rate && rate < high.rate ? rate : undefined;
}

export function nextTrial(
  trials: Trial[],
  { precisionPercent, maxRate, confirm }: SearchOptions,
): NextTrial | undefined {
  const { low, high, ceiling, longOnly } = endsOf(trials);
  const search = (rate: number): NextTrial => ({
    rate: Math.min(maxRate, rounded(rate)),
    purpose: longOnly ? "confirm" : "search",
  });
  const repeat = ({ rate }: Point): NextTrial => ({ rate, purpose: "repeat" });
  const width = 1 + precisionPercent / 100;
  if (high === undefined && (low?.rate ?? 0) < maxRate) return search(low ? low.rate * GROWTH : FIRST_RATE);
  if (high !== undefined) {
    const hint = ceiling ?? hintOf(high);
    const narrow = low ? high.rate <= low.rate * width * (1 + 1e-9) : high.rate <= LOWEST_RATE;
    // A miss without an overload may be noise, and everything after it would be sought below it.
    if (high.misses === high.passes || (high.misses < REPEATS && (narrow || hint === undefined))) return repeat(high);
    if (!narrow && low === undefined) {
      // Each long trial that fails doubles the step down.
      const longMisses = trials.filter((trial) => trial.purpose === "confirm" && !trial.keeps_up).length;
      const fall = longOnly ? Math.min(GROWTH, width ** (STEP.closing * 2 ** (longMisses - 1))) : GROWTH;
      return search(Math.max(LOWEST_RATE, hint ? hint / width ** STEP.underHint : high.rate / fall));
    }
    const between = narrow || low === undefined ? undefined : rateBetween(low, high, hint, width);
    if (between !== undefined) return search(between);
  }
  if (low === undefined) return undefined;
  if (confirm && !low.trials.some(({ purpose }) => purpose === "confirm"))
    return { rate: low.rate, purpose: "confirm" };
  return low.passes < REPEATS ? repeat(low) : undefined;
}

/** How long a trial at this rate must last for each route that may queue to show it, by what earlier trials saw. */
export function msForRareRoutes(earlier: Trial[], rate: number, length: "short" | "long"): number {
  const { rows, mostMs } = FOR_RARE_ROUTES[length];
  const neededMs = earlier.flatMap(({ rate_rows_per_second: theirs, sample: { routes = [], sent_rows = 0 } }) =>
    routes.flatMap((route) => {
      const mayQueue = routes.length > 1 && (overlapOf(route) * rate) / theirs >= ROUTE.mayQueue;
      return mayQueue ? (1000 * rows * sent_rows) / route.sent_rows / rate : [];
    }),
  );
  return Math.min(mostMs, 1000 * Math.ceil(Math.max(0, ...neededMs) / 1000));
}
