import * as v from "valibot";
import { doubtSchema, finite, header } from "./stored.ts";

const maybeNumber = v.nullish(finite, null);
const maybeFlag = v.nullish(v.boolean(), null);

/** Rows belong to the step in which they were due. Its throughput counts the results that came during it. */
const stepSchema = v.object({
  start_ms: finite,
  duration_ms: finite,
  offered_rate_rows_per_second: finite,
  throughput_rows_per_second: finite,
  sent_rows: finite,
  processed_rows: finite,
  failed_rows: finite,
  p50_ms: maybeNumber,
  p99_ms: maybeNumber,
  max_ms: maybeNumber,
});

const routeSchema = v.object({
  route: v.string(),
  sent_rows: finite,
  rate_rows_per_second: finite,
  /** From its first result to its last. */
  throughput_rows_per_second: maybeNumber,
  failed_rows: finite,
  /** From when its rows were sent, failed ones too. The others are from when they were due. */
  mean_ms: maybeNumber,
  p50_ms: maybeNumber,
  p95_ms: maybeNumber,
  p99_ms: maybeNumber,
  max_ms: maybeNumber,
  p99_limit_ms: finite,
  backlog_growth_ms_per_second: finite,
  /** Null where it had too few rows to show a backlog. */
  keeps_up: maybeFlag,
  reason: v.nullable(v.string()),
});

/** What one run of a pipeline showed. An unpaced run has no latency, so those fields and both judgements are null. */
export const pipelineSampleSchema = v.object({
  ...header("pipeline_sample", 1),
  processed_rows: finite,
  /** Null where the number of results cannot be known beforehand, as behind a filter. */
  expected_rows: maybeNumber,
  complete: v.boolean(),
  checksum: maybeNumber,
  /** 0 when unpaced. */
  offered_rate_rows_per_second: finite,
  throughput_rows_per_second: maybeNumber,
  cpu_time_ns_per_row: maybeNumber,
  event_time_latency_p50_ms: maybeNumber,
  event_time_latency_p95_ms: maybeNumber,
  event_time_latency_p99_ms: maybeNumber,
  event_time_latency_max_ms: maybeNumber,
  first_half_p99_ms: maybeNumber,
  second_half_p99_ms: maybeNumber,
  latency_growth_ratio: maybeNumber,
  latency_percentiles_clamped: v.boolean(),
  latency_overflow_rows: finite,
  /** Latency by percentile, out into the tail, for drawing. */
  latency_percentiles: v.nullish(v.array(v.object({ percentile: finite, latency_ms: finite })), []),
  sustainable: maybeFlag,
  backlog_growth_ms_per_second: maybeNumber,
  /** Latency rose and fell too slowly for the run to show a trend. The growth is then null, and `keeps_up` rests on p99. */
  short_for_cycle: v.optional(v.boolean()),
  keeps_up: maybeFlag,
  driver_limited: v.boolean(),
  /** What was left out of its input, guessed about it, or repeated. */
  warnings: v.optional(v.array(doubtSchema)),

  // Added by the engine, for a job: what its sources read, over the time from its start to its last result.
  input_rows: v.optional(finite),
  input_rows_per_second: v.optional(finite),
  // Added by the driver, for a target.
  driver_lateness_p99_ms: v.nullish(finite),
  connection_wait_max_ms: v.optional(finite),
  /** The target only counts its rows. They are taken to finish in order, which hides a slow few. */
  latency_inferred: v.optional(v.boolean()),
  sent_rows: v.optional(finite),
  /** They are in no throughput and no latency. */
  failed_rows: v.optional(finite),
  failures_by_cause: v.optional(v.record(v.string(), finite)),
  /** HTTP replies, by their status. */
  statuses: v.optional(v.record(v.string(), finite)),
  /** Only where failures were spread evenly from the first one on. */
  throughput_since_errors_rows_per_second: v.optional(finite),
  peak_backlog_rows: v.nullish(finite),
  /** The slowest first. */
  routes: v.optional(v.array(routeSchema)),
  /** The backlog is that of a route or of the slowest few rows, and not of all. */
  backlog_of_a_few: v.optional(v.boolean()),
  steps: v.optional(v.array(stepSchema)),
  /** From an overload's end until rows meet the objective again. Null where the trial ended first. Under a steady load, from the start of its last outage. */
  recovery_ms: v.nullish(finite),
  /** Under a steady load: the time into the trial at which that outage was over. */
  /** Of steps: the end of the overload that `recovery_ms` counts from. */
  overload_end_ms: v.optional(finite),
  /** The latency objective of a trial. */
  p99_limit_ms: v.optional(finite),
  recovered_at_ms: v.optional(finite),
  /** Null where it cannot be known: behind a filter, or in a trial that was cut short. */
  lost_rows: v.nullish(finite),
  unfinished_rows: v.nullish(finite),
  duplicated_rows: v.optional(finite),
  reordered_rows: v.optional(finite),
  /** Where a backlog began partway: the time into the trial, and on a ramp the rate offered then. */
  fell_behind_at_ms: v.optional(finite),
  fell_behind_at_rows_per_second: v.optional(finite),
  buffers_output: v.optional(v.boolean()),
  target_cpu_cores: v.nullish(finite),
  target_busiest_thread_share: v.nullish(finite),
  /** The longest share of the time for which one of its threads was ready to run, and had no core. */
  target_core_wait_share: v.nullish(finite),
  target_resident_bytes: v.nullish(finite),
  memory_growth_bytes_per_second: v.nullish(finite),
  /** Of all the host's cores: in use, and in use by neither Weir nor the target. */
  host_busy_share: v.nullish(finite),
  host_others_share: v.nullish(finite),
  target_event_loop_delay_p99_ms: v.nullish(finite),
  failure: v.nullish(v.string()),
  /** Why it did not keep up. */
  reason: v.nullish(v.string()),
  timeline: v.optional(
    v.array(
      v.object({
        end_ms: finite,
        sent_rows_per_second: finite,
        processed_rows_per_second: finite,
        p50_ms: maybeNumber,
        p99_ms: maybeNumber,
        max_ms: maybeNumber,
        failed_rows_per_second: v.optional(finite),
        /** Due and not done, at its end. */
        backlog_rows: v.optional(finite),
        target_cpu_cores: v.nullish(finite),
        target_resident_bytes: v.nullish(finite),
      }),
    ),
  ),
  // Added by the harness to a benchmark's samples.
  benchmark: v.optional(v.string()),
  params: v.optional(v.record(v.string(), v.union([v.string(), v.number(), v.boolean()]))),
  fork: v.optional(finite),
  iteration: v.optional(finite),
  warmup: v.optional(v.boolean()),
});

export type RouteSample = v.InferOutput<typeof routeSchema>;
export type PipelineSample = v.InferOutput<typeof pipelineSampleSchema>;

/** Whether most replies were 202, which says only that the work was taken on. */
export function onlyAccepts({ statuses = {} }: PipelineSample): boolean {
  return 2 * (statuses[202] ?? 0) > Object.values(statuses).reduce((sum, count) => sum + count, 0);
}
