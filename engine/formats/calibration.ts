import * as v from "valibot";
import { VERDICTS } from "./comparison.ts";
import { environmentSchema } from "./report.ts";
import { header } from "./stored.ts";

const trialSchema = v.object({
  body: v.string(),
  /** 0 for identical code. */
  planted_percent: v.number(),
  threshold_percent: v.number(),
  verdict: v.picklist(VERDICTS),
  change_percent: v.nullable(v.number()),
  interval_percent: v.nullable(v.tuple([v.number(), v.number()])),
  elapsed_ms: v.number(),
});

export const calibrationSchema = v.object({
  ...header("calibration", 1),
  environment: environmentSchema,
  budget_ms: v.number(),
  /** Among the trials of identical code. */
  false_alarms: v.number(),
  /** The smallest planted slowdown that every trial found, and the threshold that found it. */
  smallest_detected_percent: v.nullable(v.number()),
  threshold_percent: v.nullable(v.number()),
  trials: v.array(trialSchema),
});

export type Calibration = v.InferOutput<typeof calibrationSchema>;
