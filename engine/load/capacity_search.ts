// Chooses the next rate to try. It keeps nothing but the trials, so a verdict that is overturned reopens the search.
import type { Bracket, Trial } from "../formats/capacity.ts";

const FIRST_RATE = 1000;
const LOWEST_RATE = 2;
const GROWTH = 4;
/** Each end of the bracket needs this many trials that agree, and more than disagree. */
const REPEATS = 2;
export const MAX_TRIALS = 60;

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
        own.reduce((sum, trial) => sum + (trial.keeps_up !== keptUp ? 0 : trial.purpose === "confirm" ? 100 : 1), 0);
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
  return expected_rows !== null && throughput && throughput < 0.97 * rate ? throughput : undefined;
}

const rounded = (rate: number): number => Number(rate.toPrecision(4));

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
      if (low === undefined) return search(Math.max(LOWEST_RATE, hint ? hint * 0.96 : high.rate / GROWTH));
      const middle = Math.sqrt(low.rate * high.rate);
      const guesses = hint
        ? [hint / width ** 0.7, low.rate >= hint / width ? low.rate * width ** 0.95 : 0]
        : [high.rate / width ** 0.95].filter(
            () =>
              high.rate > low.rate * 1.5 &&
              high.trials.some(({ sample }) => (sample.backlog_growth_ms_per_second ?? 0) >= 10),
          );
      const guess = guesses.map(rounded).find((rate) => rate > low.rate * width ** 0.3 && rate < high.rate);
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
