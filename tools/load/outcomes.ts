// What a load has proven bad, and what Weir could not tell. Its own limit proves nothing about a target.
import { type Doubt, findDoubt } from "../../engine/base/doubt.ts";
import type { Bracket, Capacity } from "../../engine/formats/capacity.ts";
import type { PipelineSample } from "../../engine/formats/pipeline_sample.ts";

type Outcome = { failed: boolean; doubts: Doubt[] };

export function outcomeOfFeed({ failure, keeps_up, driver_limited, warnings = [] }: PipelineSample): Outcome {
  return { failed: Boolean(failure) || (keeps_up === false && !driver_limited), doubts: warnings };
}

const isUnanswered = (one: Bracket): boolean =>
  one.failure !== null || (one.sustainable_rows_per_second === null && !one.driver_limited);

export function outcomeOfCapacity({ brackets, sizing }: Capacity): Outcome {
  const failed = brackets.some(isUnanswered);
  const doubts = brackets.flatMap(({ warnings = [] }) => warnings);
  if (sizing?.value !== null) return { failed, doubts };
  // A value whose bracket Weir could not close, or whose trial it could not offer, may yet meet the need.
  const ownLimits = [...brackets.filter((one) => one.driver_limited), sizing]
    .flatMap(({ trials }) => trials.filter(({ keeps_up }) => !keeps_up))
    .flatMap(({ sample }) => findDoubt(sample.warnings, "driver_limited") ?? []);
  return { failed: failed || ownLimits.length === 0, doubts: [...doubts, ...ownLimits] };
}
