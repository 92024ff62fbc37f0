import * as v from "valibot";
import { diagnosisSchema } from "./diagnosis.ts";
import { pipelineSampleSchema } from "./pipeline_sample.ts";
import { environmentSchema } from "./report.ts";
import { doubtSchema, header } from "./stored.ts";

const nonNegative = v.pipe(v.number(), v.finite(), v.minValue(0));

const trialSchema = v.object({
  rate_rows_per_second: nonNegative,
  duration_ms: nonNegative,
  purpose: v.picklist(["search", "repeat", "confirm", "sweep"]),
  keeps_up: v.boolean(),
  driver_limited: v.boolean(),
  /** Why it did not keep up. */
  reason: v.nullable(v.string()),
  /** The trial's own files, relative to the run's folder. */
  folder: v.nullish(v.string(), null),
  sample: pipelineSampleSchema,
});

/** What was seen just above the answer. */
const limitSchema = v.object({
  cause: v.picklist(["errors", "memory", "cpu", "host", "waiting", "unknown"]),
  message: v.string(),
  /** The one that breaks first, where there are several. */
  route: v.optional(v.string()),
});

const bracketEntries = {
  /** The highest rate that kept up in repeated trials; null if none did. */
  sustainable_rows_per_second: v.nullable(nonNegative),
  /** The lowest rate above it at which the target did not; null if the driver or --max-rate was the limit. */
  unsustainable_rows_per_second: v.nullable(nonNegative),
  /** Weir could offer no more, so the true capacity may be higher. */
  driver_limited: v.boolean(),
  /** The most that it delivered when overloaded, where short trials above that rate seemed to keep up. */
  ceiling_rows_per_second: v.optional(nonNegative),
  /** The length of the trial that the answer rests on. */
  held_ms: v.optional(nonNegative),
  limit: v.optional(limitSchema),
  /** With --explain: of a run at `unsustainable_rows_per_second`. */
  diagnosis: v.optional(diagnosisSchema),
  warnings: v.optional(v.array(doubtSchema)),
  trials: v.nullish(v.array(trialSchema), []),
};

const bracketSchema = v.object({
  params: v.record(v.string(), v.string()),
  /** Why the search ended early. */
  failure: v.nullish(v.string(), null),
  ...bracketEntries,
});

const scalingSchema = v.object({
  parameter: v.string(),
  /** `efficiency` is the rate for each unit of the value, as a share of that at the least value. */
  points: v.array(
    v.object({
      value: nonNegative,
      sustainable_rows_per_second: v.nullable(nonNegative),
      efficiency: v.nullable(nonNegative),
    }),
  ),
  curve: v.nullable(v.object({ single_rows_per_second: nonNegative, contention: nonNegative, crosstalk: nonNegative })),
});

const sizingSchema = v.object({
  parameter: v.string(),
  /** The least that sustained the need in a trial. */
  value: v.nullable(nonNegative),
  need_rows_per_second: nonNegative,
  /** Why the value is null. */
  reason: v.nullable(v.string()),
  trials: v.array(v.object({ value: nonNegative, ...trialSchema.entries })),
});

/** The top level repeats the first of `brackets`, which has one for each combination of parameters. */
export const capacitySchema = v.object({
  ...header("capacity", 1),
  target: v.nullish(v.string(), "target"),
  commit: v.nullish(v.string(), null),
  environment: v.nullish(environmentSchema, null),
  p99_limit_ms: v.nullish(nonNegative, null),
  /** Of the log that was replayed: the requests a second in its busiest minute. */
  busiest_minute_rows_per_second: v.optional(nonNegative),
  ...bracketEntries,
  brackets: v.nullish(v.array(bracketSchema), []),
  scaling: v.optional(scalingSchema),
  sizing: v.optional(sizingSchema),
});

export type Capacity = v.InferOutput<typeof capacitySchema>;
export type Bracket = v.InferOutput<typeof bracketSchema>;
export type Limit = v.InferOutput<typeof limitSchema>;
export type Scaling = v.InferOutput<typeof scalingSchema>;
export type Sizing = v.InferOutput<typeof sizingSchema>;
export type Trial = v.InferOutput<typeof trialSchema>;
