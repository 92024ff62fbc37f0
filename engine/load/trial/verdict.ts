// A trial in words: why it did not keep up, where the first reason that holds is the one given, and its warnings.

import { type Doubt, doubt } from "../../base/doubt.ts";
import { onlyAccepts, type PipelineSample } from "../../formats/pipeline_sample.ts";
import { BACKLOG_LIMIT_MS_PER_SECOND } from "../../stats/thresholds.ts";
import { worstRoute } from "../routes/route_verdicts.ts";

/** A thread that is busy for less of its time mostly waits. */
export const WAITING_SHARE = 0.5;
/** Of the host's cores: all that is used, and what is used by neither Weir nor the target. */
export const BUSY_HOST = { share: 0.9, othersShare: 0.4 };

const MORE_ROOM = "Raise --connections, or an MQTT broker's limit of messages in flight";

export type OwnLimit = "schedule" | "connections" | null;

export interface Circumstances {
  /** It was stopped with rows unsent or still on their way. */
  cut: boolean;
  expectsAll: boolean;
  p99LimitMs: number;
  maxErrorShare: number;
  /** More rows failed than may. */
  failing: boolean;
  ownLimit: OwnLimit;
  memoryClimbs: boolean;
  oneAtATime: boolean;
  /** It reports each row as done or failed. */
  replies: boolean;
}

export const percentOf = (share: number): string => `${Number((share * 100).toPrecision(2))}%`;

function failureReason(
  { failed_rows = 0, sent_rows = 0, failures_by_cause = {} }: PipelineSample,
  allowed: number,
): string {
  const [commonest, ...others] = Object.keys(failures_by_cause);
  const cause = others.length > 0 ? `most often ${commonest}` : commonest;
  return `${failed_rows} of ${sent_rows} rows failed (${cause}), and --max-errors allows ${percentOf(allowed)}`;
}

function backlogReason(sample: PipelineSample): string {
  const { fell_behind_at_ms: atMs, fell_behind_at_rows_per_second: rate } = sample;
  const whose = sample.backlog_of_a_few ? "the backlog of its slowest few rows" : "its backlog";
  const grows = `${whose} grows by ${Math.round(sample.backlog_growth_ms_per_second ?? 0)} ms a second`;
  if (atMs === undefined) return grows;
  const from = rate === undefined ? "" : ` from about ${rate.toLocaleString("en-US")} rows/s,`;
  return `it fell behind${from} after ${(atMs / 1000).toFixed(1)} s, and since then ${grows}`;
}

export function reasonOf(sample: PipelineSample, seen: Circumstances): string | null {
  const { cut, p99LimitMs } = seen;
  const { lost_rows: lost, duplicated_rows: duplicated = 0, sent_rows: sent = 0 } = sample;
  const p99 = sample.event_time_latency_p99_ms;
  if (sample.failure) return `the target failed: ${sample.failure}`;
  if (seen.failing) return failureReason(sample, seen.maxErrorShare);
  if (seen.ownLimit === "connections")
    return `rows waited up to ${Math.round(sample.connection_wait_max_ms ?? 0)} ms for room on Weir's connections, so this says nothing about the target. ${MORE_ROOM}`;
  if (seen.ownLimit === "schedule")
    return "Weir could not keep its own schedule, so this says nothing about the target. Lower the rate, or give Weir a free core";
  if (sample.keeps_up !== false && sample.complete) return null;
  if (lost && seen.replies)
    return `${lost} of ${sent} rows were never reported. If they are only slow, raise --timeout`;
  if (lost)
    return `${lost} of ${sent} rows never came back. If the target filters or aggregates, say so with --expect filter or --expect aggregate`;
  if (duplicated > (cut ? sent : 0) && !sample.complete && sample.expected_rows !== null)
    return `${duplicated} rows came back more than once. If that is intended, say so with --expect any`;
  const isBehind = (sample.backlog_growth_ms_per_second ?? 0) >= BACKLOG_LIMIT_MS_PER_SECOND;
  const { route, reason } = worstRoute(sample.routes ?? []) ?? {};
  const isOneOfSeveral = Number(sample.routes?.length) > 1;
  if (reason && (isOneOfSeveral || !isBehind)) return isOneOfSeveral ? `on ${route}, ${reason}` : reason;
  if (isBehind) return backlogReason(sample);
  if ((p99 ?? 0) > p99LimitMs) return `its p99 of ${Math.round(p99 ?? 0)} ms is over the objective of ${p99LimitMs} ms`;
  return p99 === null && !cut ? "no result came for the measured rows" : "it was stopped before all rows had come back";
}

function hostDoubts({ host_busy_share: all, host_others_share: others }: PipelineSample): Doubt[] {
  if ((others ?? 0) >= BUSY_HOST.othersShare)
    return [doubt("busy_host", `other processes took ${percentOf(others ?? 0)} of its CPU`)];
  if (others !== null || (all ?? 0) < BUSY_HOST.share) return [];
  return [doubt("busy_host", `${percentOf(all ?? 0)} of its CPU was in use, and --pid would tell the target's share`)];
}

function memoryDoubt({ memory_growth_bytes_per_second: growth, keeps_up }: PipelineSample): Doubt {
  const perMinute = Number((((growth ?? 0) * 60) / 2 ** 20).toPrecision(2));
  const cause =
    keeps_up === false
      ? "A backlog can do that, so try a load that it keeps up with."
      : "That is a leak, or a cache or heap that is still filling, which a longer --duration would show.";
  return doubt("memory_growth", String(perMinute), cause);
}

export function doubtsOfTrial(sample: PipelineSample, seen: Circumstances): Doubt[] {
  const { failure, keeps_up } = sample;
  const doubts: Doubt[] = [];
  if (sample.latency_inferred && !seen.expectsAll) doubts.push(doubt("one_for_one"));
  if (sample.driver_limited && !failure) {
    const load = `${Math.round(sample.offered_rate_rows_per_second).toLocaleString("en-US")} rows/s`;
    doubts.push(doubt("driver_limited", load, String(reasonOf(sample, seen))));
  }
  if (sample.statuses?.[202] && !failure)
    doubts.push(doubt("only_accepted", onlyAccepts(sample) ? "Most" : String(sample.statuses[202])));
  if (sample.buffers_output && !failure) doubts.push(doubt("buffers_output"));
  if (sample.short_for_cycle && keeps_up) doubts.push(doubt("short_for_cycle"));
  if (sample.latency_inferred && !failure) doubts.push(doubt("latency_inferred"));
  const busyShare = sample.target_busiest_thread_share ?? 1;
  if (seen.oneAtATime && keeps_up === false && !failure && busyShare < WAITING_SHARE)
    doubts.push(doubt("one_row_at_a_time", percentOf(busyShare)));
  if (seen.memoryClimbs) doubts.push(memoryDoubt(sample));
  return [...doubts, ...hostDoubts(sample)];
}
