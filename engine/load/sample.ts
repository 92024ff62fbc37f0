import type { PipelineSample } from "../formats/pipeline_sample.ts";
import { BACKLOG_LIMIT_MS_PER_SECOND } from "../stats/thresholds.ts";
import { backlogOf } from "./backlog.ts";
import { overflowRows } from "./latency_counts.ts";
import { percentileMs, toHistogram } from "./latency_histogram.ts";
import { type Arrivals, mergeArrivals } from "./latency_recorder.ts";

const DEFAULT_P99_LIMIT_MS = 1000;
const DEFAULT_GROWTH_LIMIT = 1.2;

const DRAWN_PERCENTILES = [0, 25, 50, 75, 90, 95, 99, 99.9, 99.99];

/** What the sinks cannot know about their run. */
export interface RunFacts {
  /** 0 when unpaced. */
  offeredRowsPerSecond: number;
  /** How many rows should have reached the sinks; null where that cannot be known, as behind a filter. */
  expectedRows: number | null;
  /** By default, whether as many rows came as were expected. */
  complete?: boolean;
  checksum?: number | null;
  /** CPU time of the whole pipeline over the run. */
  cpuTimeUs?: number | null;
  /** The rows that this CPU time was spent on. By default, those that arrived. */
  inputRows?: number;
  /** The latency objective of both `sustainable` and `keeps_up`. */
  p99LimitMs?: number;
  growthLimit?: number;
}

/** Sums up one run from what each of its sinks saw. */
export function makeSample(parts: Arrivals[], facts: RunFacts): PipelineSample {
  const { expectedRows, p99LimitMs = DEFAULT_P99_LIMIT_MS, growthLimit = DEFAULT_GROWTH_LIMIT } = facts;
  const arrivals = mergeArrivals(parts);
  const { rows, halves, maxLatencyUs } = arrivals;
  const whole = toHistogram(...halves);
  const latencyMs = (percentile: number): number | null => percentileMs(whole, percentile, maxLatencyUs);
  const halfHistograms = halves.map((counts) => toHistogram(counts));
  const [firstP99Ms, secondP99Ms] = halfHistograms.map((half) =>
    Number.isFinite(arrivals.halfway) ? percentileMs(half, 99, maxLatencyUs) : null,
  );
  const growth = firstP99Ms === null || secondP99Ms === null ? null : (secondP99Ms + 1) / (firstP99Ms + 1);
  // A percentile of the whole run cannot lie past the range unless the p99 of a half does.
  const clamped = halves.some((counts, half) => overflowRows(counts) > halfHistograms[half].totalCount / 100);
  const { growthMsPerSecond: backlogGrowth, shortForCycle, ofAFew } = backlogOf(arrivals);
  const complete = facts.complete ?? (expectedRows === null || rows === expectedRows);
  const p99Ms = latencyMs(99);
  const paced = facts.offeredRowsPerSecond > 0;
  const inTime = complete && !clamped && p99Ms !== null && p99Ms <= p99LimitMs;
  const spanUs = arrivals.lastUs - arrivals.firstUs;
  const { cpuTimeUs = null, inputRows = rows } = facts;
  return {
    kind: "pipeline_sample",
    version: 1,
    processed_rows: rows,
    expected_rows: expectedRows,
    complete,
    checksum: facts.checksum ?? null,
    offered_rate_rows_per_second: facts.offeredRowsPerSecond,
    throughput_rows_per_second: spanUs > 0 ? ((rows - arrivals.firstRows) / spanUs) * 1e6 : null,
    cpu_time_ns_per_row: cpuTimeUs === null || inputRows === 0 ? null : (cpuTimeUs * 1000) / inputRows,
    event_time_latency_p50_ms: latencyMs(50),
    event_time_latency_p95_ms: latencyMs(95),
    event_time_latency_p99_ms: p99Ms,
    event_time_latency_max_ms: p99Ms === null ? null : maxLatencyUs / 1000,
    first_half_p99_ms: firstP99Ms,
    second_half_p99_ms: secondP99Ms,
    latency_growth_ratio: growth,
    latency_percentiles_clamped: clamped,
    latency_overflow_rows: overflowRows(halves[0]) + overflowRows(halves[1]),
    latency_percentiles: DRAWN_PERCENTILES.flatMap((percentile) => {
      const latency_ms = latencyMs(percentile);
      return latency_ms === null ? [] : [{ percentile, latency_ms }];
    }),
    sustainable: paced ? inTime && (growth === null ? null : growth <= growthLimit) : null,
    backlog_growth_ms_per_second: backlogGrowth,
    ...(shortForCycle ? { short_for_cycle: true } : {}),
    ...(ofAFew ? { backlog_of_a_few: true } : {}),
    keeps_up: paced ? inTime && (backlogGrowth ?? 0) < BACKLOG_LIMIT_MS_PER_SECOND : null,
    driver_limited: false,
  };
}
