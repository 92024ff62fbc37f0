// What the trials so far say: the highest rate that is sustained, and the lowest that is not.

import type { Trial } from "../../formats/capacity.ts";
import type { PipelineSample } from "../../formats/pipeline_sample.ts";
import { BACKLOG_LIMIT_MS_PER_SECOND } from "../../stats/thresholds.ts";

/** A long trial outweighs any short ones. So does a ceiling. */
const DECIDING_WEIGHT = 100;
/**
 * Some targets deliver less when they are overloaded far. So what one delivered is its ceiling only if the overload
 * was slight, or if it delivered the same at a rate well apart.
 */
const CEILING = { slightOverload: 1.25, sameShare: 0.97, ratesApart: 1.1 };

/** The trials at one rate. */
export interface Point {
  rate: number;
  trials: Trial[];
  passes: number;
  misses: number;
}

export interface Ends {
  low?: Point;
  high?: Point;
  /** The most that it delivers, where short trials above that seemed to keep up. */
  ceiling?: number;
  /** A long trial has failed, so short ones decide nothing. */
  longOnly: boolean;
}

const isLong = ({ purpose }: Trial): boolean => purpose === "confirm";

/**
 * The rate of the whole mix that gives a route with a backlog as much as it served. Its share of the mix is best known
 * from the `fullest` trial, where one more of its rows may have been next.
 */
function deliveryOfRoutes(
  { backlog_of_a_few, routes = [] }: PipelineSample,
  fullest: PipelineSample,
): number | undefined {
  const rates = routes.flatMap(
    ({ route, throughput_rows_per_second: served, backlog_growth_ms_per_second: growth }) => {
      const rows = fullest.routes?.find((other) => other.route === route)?.sent_rows;
      const isBehind = backlog_of_a_few && growth >= BACKLOG_LIMIT_MS_PER_SECOND;
      return isBehind && served && rows ? (served * Number(fullest.sent_rows)) / (rows + 1) : [];
    },
  );
  return rates.length > 0 && routes.length > 1 ? Math.min(...rates) : undefined;
}

/** What a target delivered while it had more than it could take. Undefined if the trial does not show that. */
export function deliveryOf(
  { rate_rows_per_second: rate, keeps_up, sample }: Trial,
  fullest = sample,
): number | undefined {
  const growth = sample.backlog_growth_ms_per_second ?? 0;
  if (keeps_up || sample.driver_limited || sample.failure || sample.expected_rows === null) return undefined;
  const ofRoutes = deliveryOfRoutes(sample, fullest);
  if (ofRoutes !== undefined) return ofRoutes;
  const accepted = sample.throughput_since_errors_rows_per_second ?? sample.throughput_rows_per_second ?? 0;
  if (growth < BACKLOG_LIMIT_MS_PER_SECOND) return sample.failed_rows ? accepted : undefined;
  // Before a backlog began, a limiter may have let a burst through.
  const served = sample.fell_behind_at_ms ? rate / (1 + growth / 1000) : sample.throughput_rows_per_second;
  return Math.min(accepted, served ?? 0);
}

function pointsOf(trials: Trial[]): Point[] {
  const weigh = (own: Trial[]): number => own.reduce((sum, trial) => sum + (isLong(trial) ? DECIDING_WEIGHT : 1), 0);
  return [...new Set(trials.map((trial) => trial.rate_rows_per_second))]
    .sort((a, b) => a - b)
    .map((rate) => {
      const own = trials.filter((trial) => trial.rate_rows_per_second === rate);
      const passes = weigh(own.filter(({ keeps_up }) => keeps_up));
      return { rate, trials: own, passes, misses: weigh(own) - passes };
    });
}

const isMiss = ({ passes, misses }: Point): boolean => misses >= passes;

function ceilingOf(points: Point[]): number | undefined {
  const samples = points.flatMap(({ trials }) => trials.map(({ sample }) => sample));
  const [fullest] = samples.toSorted((a, b) => (b.sent_rows ?? 0) - (a.sent_rows ?? 0));
  const overloads = points
    .filter(({ passes, misses }) => misses > passes)
    .flatMap(({ rate, trials }) => trials.map((trial) => ({ rate, delivery: deliveryOf(trial, fullest) ?? 0 })))
    .filter(({ delivery }) => delivery > 0);
  const most = Math.max(...overloads.map(({ delivery }) => delivery));
  const rates = overloads.filter(({ delivery }) => delivery >= CEILING.sameShare * most).map(({ rate }) => rate);
  if (rates.length === 0) return undefined;
  const lowest = rates[0];
  const highest = rates[rates.length - 1];
  // A route's few rows show a slight overload only by chance, so what it served must decide.
  if (samples.some((sample) => deliveryOfRoutes(sample, fullest) === most)) return most;
  return lowest <= CEILING.slightOverload * most || highest >= CEILING.ratesApart * lowest ? most : undefined;
}

export function endsOf(trials: Trial[]): Ends {
  const longOnly = trials.some((trial) => isLong(trial) && !trial.keeps_up);
  const ceiling = ceilingOf(pointsOf(trials));
  const points = pointsOf(longOnly ? trials.filter(isLong) : trials);
  const overruled = points.filter((point) => !isMiss(point) && point.rate > (ceiling ?? Number.POSITIVE_INFINITY));
  for (const point of overruled) point.misses = point.passes + DECIDING_WEIGHT;
  const high = points.find(isMiss);
  const low = points.findLast(({ rate }) => rate < (high?.rate ?? Number.POSITIVE_INFINITY));
  return { low, high, longOnly, ceiling: high && overruled.includes(high) ? ceiling : undefined };
}
