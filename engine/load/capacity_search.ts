// Chooses the next rate to try. It keeps nothing but the trials, so a verdict that is overturned reopens the search.

import type { Bracket, Trial } from "../formats/capacity.ts";
import { BACKLOG_LIMIT_MS_PER_SECOND } from "../formats/pipeline_sample.ts";

const FIRST_RATE = 1000;
const LOWEST_RATE = 2;
const GROWTH = 4;
/** Each end of the bracket needs this many trials that agree, and more than disagree. */
const REPEATS = 2;
export const MAX_TRIALS = 60;
const CONFIRMING_WEIGHT = 100;
/** A target that delivers less than this share of the rate is overloaded. */
const OVERLOADED_SHARE = 0.97;
/** While no rate has kept up, the next is this share of what an overloaded target delivered. */
const FIRST_SHARE_OF_HINT = 0.96;
const WIDE_BRACKET = 1.5;
/**
 * Steps in widths of the finished bracket: to below a hint, so that the rate keeps up; to the bracket's other end,
 * with room for rounding; and the least that is worth a trial.
 */
const STEP = { underHint: 0.7, closing: 0.95, least: 0.3 };

export interface SearchOptions {
  precisionPercent: number;
  maxRate: number;
  /** Whether the answer must also hold in one long trial. */
  confirm: boolean;
}

interface Point {
  rate: number;
  trials: Trial[];
  passes: number;
  misses: number;
}

function pointsOf(trials: Trial[]): Point[] {
  return [...new Set(trials.map((trial) => trial.rate_rows_per_second))]
    .sort((a, b) => a - b)
    .map((rate) => {
      const own = trials.filter((trial) => trial.rate_rows_per_second === rate);
      // A long trial outweighs any short ones.
      const weigh = (keptUp: boolean): number =>
        own.reduce(
          (sum, trial) => sum + (trial.keeps_up !== keptUp ? 0 : trial.purpose === "confirm" ? CONFIRMING_WEIGHT : 1),
          0,
        );
      return { rate, trials: own, passes: weigh(true), misses: weigh(false) };
    });
}

function endsOf(points: Point[]): { low?: Point; high?: Point } {
  const high = points.find(({ passes, misses }) => misses >= passes);
  return { high, low: points.findLast(({ rate }) => rate < (high?.rate ?? Number.POSITIVE_INFINITY)) };
}

/** An overloaded target shows its capacity as its throughput. */
function hintOf({ rate, trials }: Point): number | undefined {
  const { throughput_rows_per_second: throughput, expected_rows } = trials[trials.length - 1].sample;
  return expected_rows !== null && throughput && throughput < OVERLOADED_SHARE * rate ? throughput : undefined;
}

const rounded = (rate: number): number => Number(rate.toPrecision(4));

/** Rates that would close the bracket in fewer trials than halving it does. */
function guessesBetween(low: Point, high: Point, width: number): number[] {
  const hint = hintOf(high);
  if (hint !== undefined) {
    const lowIsNear = low.rate >= hint / width;
    return [hint / width ** STEP.underHint, ...(lowIsNear ? [low.rate * width ** STEP.closing] : [])].map(rounded);
  }
  // A backlog that grows while the throughput keeps up with the rate is a slight overload.
  const slight = high.trials.some(
    ({ sample }) => (sample.backlog_growth_ms_per_second ?? 0) >= BACKLOG_LIMIT_MS_PER_SECOND,
  );
  return slight && high.rate > low.rate * WIDE_BRACKET ? [rounded(high.rate / width ** STEP.closing)] : [];
}

export function nextTrial(
  trials: Trial[],
  { precisionPercent, maxRate, confirm }: SearchOptions,
): { rate: number; purpose: Trial["purpose"] } | undefined {
  const points = pointsOf(trials);
  const { low, high } = endsOf(points);
  const search = (rate: number) => ({ rate: Math.min(maxRate, rounded(rate)), purpose: "search" as const });
  const repeat = ({ rate }: Point) => ({ rate, purpose: "repeat" as const });
  const width = 1 + precisionPercent / 100;
  if (high === undefined && (low?.rate ?? 0) < maxRate) return search(low ? low.rate * GROWTH : FIRST_RATE);
  if (high !== undefined) {
    const hint = hintOf(high);
    const narrow = low ? high.rate <= low.rate * width * (1 + 1e-9) : high.rate <= LOWEST_RATE;
    // A miss without an overload may be noise, and everything after it would be sought below it.
    if (high.misses === high.passes || (high.misses < REPEATS && (narrow || hint === undefined))) return repeat(high);
    if (!narrow) {
      if (low === undefined)
        return search(Math.max(LOWEST_RATE, hint ? hint * FIRST_SHARE_OF_HINT : high.rate / GROWTH));
      const middle = Math.sqrt(low.rate * high.rate);
      const guess = guessesBetween(low, high, width).find(
        (rate) => rate > low.rate * width ** STEP.least && rate < high.rate,
      );
      const rate = guess ?? rounded(middle);
      if (rate > low.rate && rate < high.rate) return search(rate);
    }
  }
  if (low !== undefined && low.passes < REPEATS) return repeat(low);
  if (low !== undefined && confirm && !low.trials.some(({ purpose }) => purpose === "confirm"))
    return { rate: low.rate, purpose: "confirm" };
  return undefined;
}

export function bracketOf(trials: Trial[]): Omit<Bracket, "params" | "failure"> {
  const { low, high } = endsOf(pointsOf(trials));
  const limited = high?.trials.some((trial) => trial.driver_limited && !trial.keeps_up) ?? false;
  return {
    sustainable_rows_per_second: low?.rate ?? null,
    unsustainable_rows_per_second: limited ? null : (high?.rate ?? null),
    driver_limited: limited,
    trials,
  };
}
