// Why a trial did not keep up, in words. The first reason that holds is the one given.
import { BACKLOG_LIMIT_MS_PER_SECOND, type PipelineSample } from "../../formats/pipeline_sample.ts";

export interface Circumstances {
  /** It was stopped with rows unsent or still on their way. */
  cut: boolean;
  p99LimitMs: number;
}

function backlogReason(sample: PipelineSample): string {
  const { fell_behind_at_ms: atMs, fell_behind_at_rows_per_second: rate } = sample;
  const grows = `its backlog grows by ${Math.round(sample.backlog_growth_ms_per_second ?? 0)} ms a second`;
  if (atMs === undefined) return grows;
  const from = rate === undefined ? "" : ` from about ${rate.toLocaleString("en-US")} rows/s,`;
  return `it fell behind${from} after ${(atMs / 1000).toFixed(1)} s, and since then ${grows}`;
}

export function reasonOf(sample: PipelineSample, { cut, p99LimitMs }: Circumstances): string | null {
  const { lost_rows: lost, duplicated_rows: duplicated = 0, sent_rows: sent = 0 } = sample;
  const p99 = sample.event_time_latency_p99_ms;
  if (sample.failure) return `the target failed: ${sample.failure}`;
  if (sample.driver_limited)
    return "Weir could not keep its own schedule, so this says nothing about the target. Lower the rate, or give Weir a free core";
  if (sample.keeps_up !== false && sample.complete) return null;
  if (lost)
    return `${lost} of ${sent} rows never came back. If the target filters or aggregates, say so with --expect filter or --expect aggregate`;
  if (duplicated > (cut ? sent : 0) && !sample.complete && sample.expected_rows !== null)
    return `${duplicated} rows came back more than once. If that is intended, say so with --expect any`;
  if ((sample.backlog_growth_ms_per_second ?? 0) >= BACKLOG_LIMIT_MS_PER_SECOND) return backlogReason(sample);
  if ((p99 ?? 0) > p99LimitMs) return `its p99 of ${Math.round(p99 ?? 0)} ms is over the objective of ${p99LimitMs} ms`;
  return p99 === null && !cut ? "no result came for the measured rows" : "it was stopped before all rows had come back";
}
