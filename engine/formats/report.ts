import * as v from "valibot";
import { type Doubt, findDoubt } from "../base/doubt.ts";
import { shardSchema } from "./shard.ts";
import { doubtSchema, finite, header } from "./stored.ts";

const maybeNumber = v.nullish(finite, null);
const maybeText = v.nullish(v.string(), null);

/** What the judge needs of any measurement, wherever it came from. */
const metric = {
  unit: v.string(),
  direction: v.picklist(["higher", "lower"]),
  /** Another tool did not say which way is better, nor does the unit. `direction` then means nothing. */
  direction_unknown: v.optional(v.boolean()),
  /** Another tool said that it is counted, and has no noise. */
  exact: v.optional(v.boolean()),
  score: v.nullable(finite),
  /** 95%, from the spread between forks. */
  interval: v.nullish(v.tuple([finite, finite]), null),
  /** One value for each measured iteration, by fork. Empty where another tool kept only a summary. */
  forks: v.array(v.array(finite)),
  /** Stands in for `forks` where the samples were not kept. */
  summary: v.nullish(v.object({ count: finite, standard_deviation: finite }), null),
};
const metricSchema = v.object(metric);

/** What one fork saw beside its scores, for each measured iteration: the evidence for why a result is unstable. */
const forkEvidenceSchema = v.object({
  warmup_scores: v.array(finite),
  wall_ms: v.array(finite),
  cpu_ms: v.array(finite),
  gc_ms: v.array(finite),
  /** Time for which the fork's main thread was ready to run and had no core. */
  run_queue_ms: v.array(maybeNumber),
  /** Cores that other processes and the hypervisor used. */
  other_load_cores: v.array(maybeNumber),
  deoptimisations: v.array(maybeNumber),
});

/** Medians over a pipeline's measured samples, and counts of them. */
const pipelineSchema = v.object({
  /** 0 when unpaced. */
  offered_rate_rows_per_second: finite,
  throughput_rows_per_second: maybeNumber,
  cpu_time_ns_per_row: maybeNumber,
  event_time_latency_p50_ms: maybeNumber,
  event_time_latency_p95_ms: maybeNumber,
  event_time_latency_p99_ms: maybeNumber,
  event_time_latency_max_ms: maybeNumber,
  latency_growth_ratio: maybeNumber,
  backlog_growth_ms_per_second: maybeNumber,
  samples: finite,
  complete_samples: finite,
  sustainable_samples: finite,
  keeps_up_samples: finite,
});

/** The bytes that stay alive. They are 0 where growth stopped, and the second is what could have gone unseen. */
const keptMemorySchema = v.object({ bytes_per_op: finite, at_most_bytes_per_op: finite });

export const resultSchema = v.object({
  benchmark: v.string(),
  params: v.record(v.string(), v.string()),
  /** JMH's names: thrpt, avgt, sample, ss. */
  mode: v.string(),
  ...metric,
  /** In sample mode: each iteration's durations as [value, count], by fork. */
  histograms: v.optional(v.array(v.array(v.array(v.tuple([finite, finite]))))),
  secondary: v.nullish(v.record(v.string(), metricSchema), {}),
  warnings: v.nullish(v.array(doubtSchema), []),
  /** Getters that its calls made, or that their result has, and that nothing read. */
  unread_getters: v.optional(v.array(v.string())),
  /** A failed result has no score and no forks. */
  failure: v.nullish(v.object({ cause: v.string(), location: maybeText }), null),
  /**
   * On the failure of a whole package, file or group. It also stands for each benchmark that it kept from running:
   * those with its parameters whose names begin with this.
   */
  stands_for: v.optional(v.string()),
  /** The profiler that ran beside it. Such a score is never judged. */
  profiled: maybeText,
  threshold_percent: maybeNumber,
  /** What another tool recorded of how it ran, where that changes what a score means. */
  plan: v.optional(v.record(v.string(), v.string())),
  node_args: v.nullish(v.array(v.string()), null),
  /** The further flags that each fork of a live comparison drew, the same as its partner's. */
  node_args_by_fork: v.optional(v.array(v.array(v.string()))),
  /** Two results with the same `pairing` were measured in turns, fork by fork. */
  pairing: v.optional(v.string()),
  /** From `compare`, which asks the baseline only where the candidate keeps some. */
  kept_memory: v.optional(keptMemorySchema),
  /** `compare` did not time it, since the change cannot reach it. It has no score. */
  unaffected: v.optional(v.boolean()),
  pipeline: v.nullish(pipelineSchema, null),
  evidence: v.nullish(v.array(forkEvidenceSchema), null),
});

export const environmentSchema = v.object({
  /** Whether the working tree had uncommitted changes. */
  dirty: v.nullish(v.boolean(), null),
  /** "node v20.20.2", "OpenJDK 64-Bit Server VM 21.0.2". */
  runtime: maybeText,
  v8: maybeText,
  flags: v.nullish(v.array(v.string()), null),
  platform: maybeText,
  cpu_model: maybeText,
  cores: maybeNumber,
  cpu_quota_cores: maybeNumber,
  memory_bytes: maybeNumber,
  runner: maybeText,
  /** One step of a fixed arithmetic loop, timed with the run: it moves with the host and not with the code. */
  reference_loop_ns: maybeNumber,
});

/** A run folder's environment.json. */
export const fingerprintSchema = v.object({
  ...header("environment", 1),
  commit: maybeText,
  ...environmentSchema.entries,
});

export const reportSchema = v.object({
  ...header("report", 1),
  created_at: maybeText,
  commit: maybeText,
  /** From `save_result`: they place a run in a history where git does not know its commit. */
  committed_at: v.optional(v.string()),
  branch: v.optional(v.string()),
  environment: environmentSchema,
  /** About the run as a whole: a short plan, an interrupt, a shift of the host. */
  warnings: v.nullish(v.array(doubtSchema), []),
  results: v.array(resultSchema),
  /** From `compare --shard`: it holds only this part of the suite. */
  shard: v.optional(shardSchema),
  /** The "-8" that was taken off each of Go's names, as its number of cores. */
  name_suffix: v.optional(v.string()),
});

export type Metric = v.InferOutput<typeof metricSchema>;
export type KeptMemory = v.InferOutput<typeof keptMemorySchema>;
export type ForkEvidence = v.InferOutput<typeof forkEvidenceSchema>;
export type PipelineSummary = v.InferOutput<typeof pipelineSchema>;
export type Result = v.InferOutput<typeof resultSchema>;
export type Environment = v.InferOutput<typeof environmentSchema>;
export type Report = v.InferOutput<typeof reportSchema>;

export type Identity = Pick<Result, "benchmark" | "params" | "mode">;

/** The same for two results that measure the same thing, in whatever order their parameters were written. */
export function keyOf({ benchmark, params, mode }: Identity): string {
  return JSON.stringify([benchmark, mode, Object.entries(params).sort(([a], [b]) => (a < b ? -1 : 1))]);
}

export function settingsOf({ params }: Pick<Result, "params">): string[] {
  return Object.entries(params).map(([name, value]) => `${name}=${value}`);
}

/** "Codec.decode (fields=8)": how a result is named wherever people read it. */
export function labelOf({ benchmark, params }: Pick<Result, "benchmark" | "params">): string {
  const settings = settingsOf({ params });
  return settings.length === 0 ? benchmark : `${benchmark} (${settings.join(", ")})`;
}

/** Whether another tool measured it. Weir's own harness records a crash as a failure, which others may not. */
export function isForeign({ node_args }: Result): boolean {
  return node_args === null;
}

export function failureText({ cause, location }: NonNullable<Result["failure"]>): string {
  return location ? `failed at ${location}: ${cause}` : `failed: ${cause}`;
}

/** The regular expression that selects just this benchmark. */
export function selectorOf(benchmark: string): string {
  return `^${benchmark.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
}

/** The one that selects just these, as one word of a shell's command. */
export function quotedSelectorOf(...benchmarks: string[]): string {
  return `'${benchmarks.map(selectorOf).join("|").replaceAll("'", "'\\''")}'`;
}

/** The doubt of the first of these results whose code did not settle. */
export function unsettledIn(results: Result[]): Doubt | undefined {
  const doubts = results.flatMap(({ warnings }) => warnings);
  return findDoubt(doubts, "unsettled");
}
