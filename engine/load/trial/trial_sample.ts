// What a trial is asked, what it has seen so far, and the sample that follows from the two.

import type { PipelineSample } from "../../formats/pipeline_sample.ts";
import { BACKLOG_LIMIT_MS_PER_SECOND } from "../../formats/pipeline_sample.ts";
import { type LatencyCounts, percentileMs, toHistogram } from "../latency_counts.ts";
import type { Arrivals } from "../latency_recorder.ts";
import type { Ledger } from "../ledger.ts";
import { makeSample } from "../sample.ts";

/** Of a shared thread. It is well under half, since the driver's cost is measured beforehand and a core's speed varies. */
const OWN_SHARE = 0.25;

export interface TrialPlan {
  paced: boolean;
  /** Null for as long as the feed lasts. */
  durationMs: number | null;
  /** Every row is to come back, once. */
  expectsAll: boolean;
  p99LimitMs: number;
  growthLimit?: number;
  /** How long a target may be silent. */
  timeoutMs: number;
  /** How far behind its schedule the offer may fall, and how long the last rows may take. */
  giveUpMs: number;
  drainMs: number;
  /** Also gives up once a result is that late. */
  stopEarly: boolean;
}

/** A benchmark's trial, which waits long for every row. Without a duration it is unpaced. */
export function benchmarkPlan(durationMs: number | null = null, expectsAll = true): TrialPlan {
  const limits = { p99LimitMs: 1000, timeoutMs: 10_000, giveUpMs: 30_000, drainMs: 30_000, stopEarly: false };
  return { ...limits, paced: durationMs !== null, durationMs, expectsAll };
}

export interface Progress {
  /** 0 until the measured phase. */
  elapsedUs: number;
  lastArrivalUs: number;
  state: {
    failure: string | null;
    /** It was stopped with rows unsent or still on their way. */
    cut: boolean;
    /** Rows that came only when the input was closed. */
    heldRows: number;
    /** It failed by staying silent until its input was closed. */
    answeredOnClose: boolean;
    offeredUs: number;
    notes: string[];
  };
  arrivals: Arrivals;
  counts: Ledger["counts"];
  plannedRows: number | null;
  /** About the rows that were offered. */
  warnings?: PipelineSample["warnings"];
  ownLateness: LatencyCounts;
  ownWorkUs: number;
  usage: { cpuMs: number | null; residentBytes: number | null; loopDelayP99Ms: number | null };
  reshapes: boolean;
}

function reasonOf(sample: PipelineSample, { state, counts }: Progress, { p99LimitMs }: TrialPlan): string | null {
  const {
    lost_rows: lost,
    duplicated_rows: duplicated,
    event_time_latency_p99_ms: p99,
    backlog_growth_ms_per_second: growth,
  } = sample;
  if (state.failure !== null) return `the target failed: ${state.failure}`;
  if (sample.driver_limited)
    return "Weir could not keep its own schedule, so this says nothing about the target. Lower the rate, or give Weir a free core";
  if (sample.keeps_up !== false && sample.complete) return null;
  if (lost)
    return `${lost} of ${counts.sent} rows never came back. If the target filters or aggregates, say so with --expect filter or --expect aggregate`;
  if (duplicated && !sample.complete && !state.cut)
    return `${duplicated} rows came back more than once. If that is intended, say so with --expect any`;
  if ((growth ?? 0) >= BACKLOG_LIMIT_MS_PER_SECOND)
    return `its backlog grows by ${Math.round(growth ?? 0)} ms a second`;
  if ((p99 ?? 0) > p99LimitMs) return `its p99 of ${Math.round(p99 ?? 0)} ms is over the objective of ${p99LimitMs} ms`;
  return p99 === null && !state.cut
    ? "no result came for the measured rows"
    : "it was stopped before all rows had come back";
}

export function sampleOfTrial(progress: Progress, plan: TrialPlan, rate: number | null): PipelineSample {
  const { arrivals, counts, state, usage } = progress;
  const expectsAll = plan.expectsAll && !progress.reshapes;
  const whole = state.failure === null && !state.cut;
  const offeredUs = (state.offeredUs || progress.elapsedUs) + 1;
  const planned = Math.max(progress.plannedRows ?? 0, counts.sent);
  const base = makeSample([arrivals], {
    ...plan,
    offeredRowsPerSecond: plan.paced
      ? (rate ?? (counts.sent * 1e6) / (plan.durationMs ? plan.durationMs * 1000 : offeredUs))
      : 0,
    expectedRows: expectsAll ? planned : null,
    complete: whole && (!expectsAll || (counts.unique === planned && counts.duplicated === 0)),
    cpuTimeUs: usage.cpuMs === null ? null : usage.cpuMs * 1000,
    inputRows: counts.sent,
  });
  const lateMs = plan.paced ? percentileMs(toHistogram(progress.ownLateness), 99) : null;
  const missing = expectsAll ? counts.sent - counts.unique : null;
  // Lateness that is small, or small beside the latency, decides nothing.
  const ownsLatency = (lateMs ?? 0) > Math.max(base.keeps_up ? 50 : 5, (base.event_time_latency_p99_ms ?? 0) / 2);
  const behind = state.cut || (base.backlog_growth_ms_per_second ?? 0) >= BACKLOG_LIMIT_MS_PER_SECOND;
  const limited =
    plan.paced && state.failure === null && (ownsLatency || (behind && progress.ownWorkUs > offeredUs * OWN_SHARE));
  const sample: PipelineSample = {
    ...base,
    ...(limited && !base.keeps_up ? { keeps_up: null, sustainable: null } : {}),
    driver_limited: limited,
    driver_lateness_p99_ms: lateMs,
    sent_rows: counts.sent,
    duplicated_rows: counts.duplicated,
    reordered_rows: counts.reordered,
    lost_rows: whole ? missing : null,
    unfinished_rows: whole ? 0 : missing,
    buffers_output: state.heldRows > 1 || state.answeredOnClose,
    target_cpu_cores: usage.cpuMs === null ? null : (usage.cpuMs * 1000) / offeredUs,
    target_resident_bytes: usage.residentBytes,
    target_event_loop_delay_p99_ms: usage.loopDelayP99Ms,
    failure: state.failure,
    ...(progress.warnings?.length ? { warnings: progress.warnings } : {}),
  };
  return { ...sample, reason: reasonOf(sample, progress, plan) };
}
