import * as v from "valibot";
import { doubtSchema, header } from "./stored.ts";

/** What `diagnose --verify` measured for a piece of advice. Positive is faster. */
const verification = v.object({
  outcome: v.picklist(["helped", "did_not_help", "inconclusive", "output_differs", "failed"]),
  change_percent: v.nullable(v.number()),
  interval_percent: v.nullable(v.tuple([v.number(), v.number()])),
  summary: v.string(),
});

const finding = v.object({
  rule: v.string(),
  severity: v.picklist(["alarm", "note"]),
  subject: v.string(),
  /** Milliseconds since 1970. Null for what is read from a job file alone. */
  from_ms: v.nullable(v.number()),
  to_ms: v.nullable(v.number()),
  evidence: v.string(),
  advice: v.string(),
  /** The subtasks that its subject needs. For a Node stage: the calls in flight, or the threads. */
  parallelism: v.optional(v.number()),
  /** How long the present lag would then take to go, once all findings with a `parallelism` are followed. */
  catch_up_ms: v.optional(v.number()),
  /** The settings that the advice gives its subject, where it is that simple. */
  rewrite: v.optional(v.object({ parallelism: v.optional(v.number()), own_thread: v.optional(v.boolean()) })),
  verification: v.nullable(verification),
});

export const diagnosisSchema = v.object({
  ...header("diagnosis", 1),
  job: v.string(),
  /** The time for which rates are known: gaps, restarts and stale replies are left out. */
  observed_ms: v.number(),
  /** False also where part of the data is missing. */
  enough_data: v.boolean(),
  findings: v.array(finding),
  /** What could not be judged, and what it would take. */
  warnings: v.array(v.string()),
  /** The same, with their codes. */
  doubts: v.optional(v.array(doubtSchema)),
});

export type Diagnosis = v.InferOutput<typeof diagnosisSchema>;
export type Finding = v.InferOutput<typeof finding>;
export type Verification = v.InferOutput<typeof verification>;
