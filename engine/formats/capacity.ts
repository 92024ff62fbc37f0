import * as v from "valibot";
import { pipelineSampleSchema } from "./pipeline_sample.ts";
import { environmentSchema } from "./report.ts";
import { header } from "./stored.ts";

const rate = v.pipe(v.number(), v.finite(), v.minValue(0));

const trialSchema = v.object({
  rate_rows_per_second: rate,
  duration_ms: rate,
  purpose: v.picklist(["search", "repeat", "confirm", "sweep"]),
  keeps_up: v.boolean(),
  driver_limited: v.boolean(),
  /** Why it did not keep up. */
  reason: v.nullable(v.string()),
  /** The trial's own files, relative to the run's folder. */
  folder: v.nullish(v.string(), null),
  sample: pipelineSampleSchema,
});

const bracketEntries = {
  /** The highest rate that kept up in repeated trials; null if none did. */
  sustainable_rows_per_second: v.nullable(rate),
  /** The lowest rate above it at which the target did not; null if the driver or --max-rate was the limit. */
  unsustainable_rows_per_second: v.nullable(rate),
  /** Weir could offer no more, so the true capacity may be higher. */
  driver_limited: v.boolean(),
  trials: v.nullish(v.array(trialSchema), []),
};

const bracketSchema = v.object({
  params: v.record(v.string(), v.string()),
  /** Why the search ended early. */
  failure: v.nullish(v.string(), null),
  ...bracketEntries,
});

/** The top level repeats the first of `brackets`, which has one for each combination of parameters. */
export const capacitySchema = v.object({
  ...header("capacity", 1),
  target: v.nullish(v.string(), "target"),
  commit: v.nullish(v.string(), null),
  environment: v.nullish(environmentSchema, null),
  p99_limit_ms: v.nullish(rate, null),
  ...bracketEntries,
  brackets: v.nullish(v.array(bracketSchema), []),
});

export type Capacity = v.InferOutput<typeof capacitySchema>;
export type Bracket = v.InferOutput<typeof bracketSchema>;
export type Trial = v.InferOutput<typeof trialSchema>;
