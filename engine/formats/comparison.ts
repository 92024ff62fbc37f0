import * as v from "valibot";
import { environmentSchema } from "./report.ts";
import { shardSchema } from "./shard.ts";
import { doubtSchema, finite, header } from "./stored.ts";

const maybeNumber = v.nullable(finite);

/** Worst first. */
export const VERDICTS = [
  "failed",
  "worse",
  "inconclusive",
  "better",
  "not_slower",
  "equivalent",
  "incomparable",
] as const;

const identity = { benchmark: v.string(), params: v.record(v.string(), v.string()), mode: v.string() };

const rowSchema = v.object({
  ...identity,
  /** "score" for the main one. */
  metric: v.string(),
  /** The baseline's. The candidate's score is converted to it. */
  unit: v.string(),
  direction: v.picklist(["higher", "lower"]),
  baseline_score: maybeNumber,
  candidate_score: maybeNumber,
  /** Candidate ÷ baseline. */
  ratio: maybeNumber,
  /** Positive is favourable, here and in the interval. */
  change_percent: maybeNumber,
  interval_percent: v.nullable(v.tuple([finite, finite])),
  threshold_percent: finite,
  verdict: v.picklist(VERDICTS),
  /** The verdict rests on iterations or summaries, not on the spread between forks. */
  weak: v.boolean(),
  /** A slowdown that `--allow` accepted. */
  allowed: v.boolean(),
  reason: v.nullable(v.string()),
  /** It reads worse, and is inconclusive only because the host could explain that. */
  put_down_to_host: v.optional(v.boolean()),
  /** It was not timed, since the change cannot reach it. */
  unaffected: v.optional(v.boolean()),
});

const sideSchema = v.object({ commit: v.nullable(v.string()), environment: environmentSchema });

const place = { name: v.string(), file: v.nullable(v.string()), line: maybeNumber };

/** The round trips that one request makes. */
const roundTripSchema = v.object({
  route: v.string(),
  remote: v.string(),
  line: v.string(),
  baseline: finite,
  candidate: finite,
});

const explanationSchema = v.object({
  ...identity,
  /** Each side's time for an operation, as it was judged. Its functions' times add up to it. */
  baseline_ns: v.optional(finite),
  candidate_ns: v.optional(finite),
  /** Those whose own time for an operation grew most, and by more than noise. */
  functions: v.array(
    v.object({
      ...place,
      baseline_ns: finite,
      candidate_ns: finite,
      gained_ns: finite,
      /** Whether the function's own code differs between the sides, and whether anything in its file does. */
      source_changed: v.optional(v.boolean()),
      file_changed: v.optional(v.boolean()),
      /** The nearest of its callers whose code differs. */
      changed_caller: v.optional(v.object(place)),
    }),
  ),
});

/** `benchmarks` has the labels of those that can run it. */
const changedFunctionSchema = v.object({ file: v.string(), name: v.string(), benchmarks: v.array(v.string()) });

export const comparisonSchema = v.object({
  ...header("comparison", 1),
  method: v.picklist(["stored", "paired", "capacity"]),
  /** Null for capacities, whose intervals come from their brackets. */
  confidence_percent: maybeNumber,
  threshold_percent: finite,
  baseline: sideSchema,
  candidate: sideSchema,
  warnings: v.array(doubtSchema),
  results: v.array(rowSchema),
  /** Each of these is also among `results`, as incomparable. */
  added: v.array(v.object(identity)),
  removed: v.array(v.object(identity)),
  /** What the exit code said. */
  outcome: v.optional(v.picklist(["passed", "failed", "could_not_tell"])),
  /** From `compare`, unless it was told to time everything. */
  changed_functions: v.optional(v.array(changedFunctionSchema)),
  /** The benchmarks that were timed only because Weir could not rule out that the change reaches them. */
  timed_in_doubt: v.optional(v.array(v.object({ benchmark: v.string(), reason: v.string() }))),
  /** The command that measures the worst slowdown again. */
  reproduce: v.optional(v.string()),
  /** From `compare --explain`: one for each regression. */
  explanations: v.optional(v.array(explanationSchema)),
  /** From `compare --serve --explain`: those that changed. */
  round_trips: v.optional(v.array(roundTripSchema)),
  /** From `compare --shard`: it holds only this part of the suite. */
  shard: v.optional(shardSchema),
});

export type ChangedFunction = v.InferOutput<typeof changedFunctionSchema>;
export type Explanation = v.InferOutput<typeof explanationSchema>;
export type RoundTripChange = v.InferOutput<typeof roundTripSchema>;
export type Verdict = (typeof VERDICTS)[number];
export type ComparisonRow = v.InferOutput<typeof rowSchema>;
export type Comparison = v.InferOutput<typeof comparisonSchema>;
