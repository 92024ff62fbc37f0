// A search's answer, from its trials.
import { asNote, type Doubt } from "../../base/doubt.ts";
import type { Bracket, Trial } from "../../formats/capacity.ts";
import { endsOf } from "./ends.ts";
import { limitOf } from "./limit.ts";

/** These are about a limit, so the trial above the answer has a say. Its memory only shows its backlog. */
const OF_THE_LIMIT = ["busy_host", "one_row_at_a_time"];

function warningsOf(answer: Trial | undefined, miss: Trial | undefined): Doubt[] {
  // Latency counts from the due time, so a rate that was borne in spite of Weir's lateness is a true lower bound.
  const own = (answer?.sample.warnings ?? []).map((one) => (one.code === "driver_limited" ? asNote(one) : one));
  const more = (miss?.sample.warnings ?? []).filter(
    ({ code }) => (answer === undefined || OF_THE_LIMIT.includes(code)) && !own.some((one) => one.code === code),
  );
  return [...own, ...more];
}

export function bracketOf(trials: Trial[], maxErrorShare: number): Omit<Bracket, "params" | "failure"> {
  const { low, high, ceiling } = endsOf(trials);
  const limitedTrial = high?.trials.findLast((trial) => trial.driver_limited && !trial.keeps_up);
  const limited = limitedTrial !== undefined;
  const miss = trials
    .filter((trial) => !trial.keeps_up && trial.rate_rows_per_second >= (high?.rate ?? Number.POSITIVE_INFINITY))
    .toReversed()
    .toSorted((a, b) => a.rate_rows_per_second - b.rate_rows_per_second)
    .at(0);
  const answer = low?.trials.findLast(({ keeps_up }) => keeps_up);
  const warnings = warningsOf(answer, limitedTrial ?? miss);
  return {
    sustainable_rows_per_second: low?.rate ?? null,
    unsustainable_rows_per_second: limited ? null : (high?.rate ?? null),
    driver_limited: limited,
    ...(ceiling === undefined ? {} : { ceiling_rows_per_second: ceiling }),
    ...(answer ? { held_ms: answer.duration_ms } : {}),
    ...(low && miss && !limited ? { limit: limitOf(miss.sample, maxErrorShare) } : {}),
    ...(warnings.length > 0 ? { warnings } : {}),
    trials,
  };
}
