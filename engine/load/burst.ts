// What a load of several steps showed: each step's figures, and how long the target took to recover.
import { sum } from "simple-statistics";
import type { PipelineSample } from "../formats/pipeline_sample.ts";
import { percentileMs, toHistogram } from "./latency_histogram.ts";
import type { StepTallies } from "./step_ledger.ts";
import { durationMsOf, type Step } from "./timetable.ts";

/** A target has recovered once 99 in 100 rows meet the objective for this long, or up to the trial's end. */
const CALM_US = 1e6;
/** A step that still misses the objective at its end is an overload if the target delivered less than this share of its rate. */
const OVERLOADED_SHARE = 0.95;

type StepFigures = NonNullable<PipelineSample["steps"]>[number];

function figuresOf(steps: Step[], tallies: StepTallies): StepFigures[] {
  return steps.map(({ from, to, durationMs }, at) => {
    const { sent, failed, arrived, latencies } = tallies.steps[at];
    const histogram = toHistogram(latencies);
    return {
      start_ms: durationMsOf(steps.slice(0, at)),
      duration_ms: durationMs,
      offered_rate_rows_per_second: (from + to) / 2,
      throughput_rows_per_second: (arrived * 1000) / durationMs,
      sent_rows: sent,
      processed_rows: histogram.totalCount,
      failed_rows: failed,
      p50_ms: percentileMs(histogram, 50),
      p99_ms: percentileMs(histogram, 99),
      max_ms: percentileMs(histogram, 100),
    };
  });
}

export function burstOf(steps: Step[], tallies: StepTallies, owesAll: boolean): Partial<PipelineSample> {
  const { momentUs, moments, objectiveUs } = tallies;
  // A row that never came back did not meet the objective, unless the target may drop rows.
  const owed = owesAll ? moments.sent : moments.ended;
  const between = (counts: Float64Array, fromUs: number, toUs: number): number =>
    sum([...counts.subarray(Math.round(fromUs / momentUs), Math.round(toUs / momentUs))]);
  const meetsObjective = (fromUs: number, toUs: number): boolean =>
    between(moments.inTime, fromUs, toUs) >= 0.99 * between(owed, fromUs, toUs);

  function usUntilCalm(endUs: number): number | null {
    let missed = false;
    for (let moment = Math.ceil(endUs / momentUs); moment < owed.length; moment++) {
      if (owed[moment] === 0) continue;
      const fromUs = moment * momentUs;
      if (moments.inTime[moment] > 0 && meetsObjective(fromUs, fromUs + Math.max(CALM_US, momentUs)))
        return missed ? fromUs - endUs : 0;
      missed = true;
    }
    return null;
  }

  const figures = figuresOf(steps, tallies);

  /** A target may serve new rows first, as Node's servers do with open connections. So the old ones must be done too. */
  function recoveryMsAfter(step: StepFigures): number | null {
    const endUs = (step.start_ms + step.duration_ms) * 1000;
    const calmUs = usUntilCalm(endUs);
    const soFar = figures.indexOf(step) + 1;
    const waiting = figures.slice(0, soFar).some((one) => one.processed_rows + one.failed_rows < one.sent_rows);
    if (calmUs === null || (owesAll && waiting)) return null;
    const lastUs = Math.max(...tallies.steps.slice(0, soFar).map((tally) => tally.lastUs));
    return Math.round(Math.max(calmUs, lastUs - objectiveUs - endUs) / 1000);
  }

  const overloaded = figures.map(
    ({ start_ms, duration_ms, offered_rate_rows_per_second: rate, throughput_rows_per_second: delivered }) =>
      owesAll &&
      delivered < OVERLOADED_SHARE * rate &&
      !meetsObjective(
        Math.max(start_ms * 1000, (start_ms + duration_ms) * 1000 - CALM_US),
        (start_ms + duration_ms) * 1000,
      ),
  );
  const lastOfOverloads = figures.filter((_, at) => overloaded[at] && !overloaded[at + 1]);
  const rates = figures.map((step) => step.offered_rate_rows_per_second);
  const highest = rates.lastIndexOf(Math.max(...rates));
  const followed = figures.slice(highest + 1).some(({ sent_rows }) => sent_rows > 0);
  const peaks = lastOfOverloads.length === 0 && followed ? [figures[highest]] : lastOfOverloads;
  const [longest] = peaks
    .map((step) => ({ recovery_ms: recoveryMsAfter(step), overload_end_ms: step.start_ms + step.duration_ms }))
    .sort((a, b) => (b.recovery_ms ?? Number.MAX_VALUE) - (a.recovery_ms ?? Number.MAX_VALUE));
  return { steps: figures, ...longest };
}
