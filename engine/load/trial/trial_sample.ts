// What a trial is asked, what it has seen so far, and the sample that follows from the two.

import type { PipelineSample } from "../../formats/pipeline_sample.ts";
import { BACKLOG_LIMIT_MS_PER_SECOND } from "../../formats/pipeline_sample.ts";
import { backlogOf } from "../backlog.ts";
import { type LatencyCounts, percentileMs, toHistogram } from "../latency_counts.ts";
import type { Arrivals } from "../latency_recorder.ts";
import type { Ledger } from "../ledger.ts";
import { makeSample } from "../sample.ts";
import { reasonOf } from "./verdict.ts";

/** Of a shared thread. It is well under half, since the driver's cost is measured beforehand and a core's speed varies. */
const OWN_SHARE = 0.25;

/** An earlier trial's backlog gets so many timeouts to drain. */
export const TIMEOUTS_FOR_LEFTOVERS = 5;

/** Rows a second, at a trial's start and at its end. */
export type Rates = [from: number, to: number];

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
  /** How much longer it may take while it works off an earlier trial's backlog. */
  leftoversMs?: number;
  /** How far behind its schedule the offer may fall, and how long the last rows may take. */
  giveUpMs: number;
  drainMs: number;
  /** Also gives up once a result is that late. */
  stopEarly: boolean;
}

/** A benchmark's trial, which waits long for every row. Without a duration it is unpaced. */
export function benchmarkPlan(durationMs: number | null = null, expectsAll = true): TrialPlan {
  const limits = { p99LimitMs: 1000, timeoutMs: 10_000, giveUpMs: 30_000, drainMs: 30_000, stopEarly: false };
  const leftoversMs = TIMEOUTS_FOR_LEFTOVERS * limits.timeoutMs;
  return { ...limits, leftoversMs, paced: durationMs !== null, durationMs, expectsAll };
}

export interface Progress {
  /** 0 until the measured phase. */
  elapsedUs: number;
  lastArrivalUs: number;
  state: {
    failure: string | null;
    /** It was stopped with rows unsent or still on their way. */
    cut: boolean;
    /** Rows that came only when the input was closed, and how long after the last of the others. */
    held: { rows: number; lateUs: number };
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
  usage: { cpuMs: number | null; cores: number | null; residentBytes: number | null; loopDelayP99Ms: number | null };
  reshapes: boolean;
}

export const UNKNOWN_USAGE: Progress["usage"] = { cpuMs: null, cores: null, residentBytes: null, loopDelayP99Ms: null };

export function initialState(): Progress["state"] {
  const held = { rows: 0, lateUs: 0 };
  return { failure: null, cut: false, held, answeredOnClose: false, offeredUs: 0, notes: [] };
}

/** A span that ends with the last result, had the held rows come at the pace of the others. The rest was Weir's wait. */
export function withoutWaitUs(spanUs: number, { state: { held }, counts }: Progress): number {
  const others = counts.unique - held.rows;
  return others > held.rows ? Math.min(spanUs, ((spanUs - held.lateUs) * counts.unique) / others) : spanUs;
}

/**
 * From the first result to the last is a poor span for a short trial: a straggler stretches it, and a first flush
 * shrinks it. A load that built no backlog took as long as it was offered, and no load takes less.
 */
function throughputOf(progress: Progress, base: PipelineSample, offeredUs: number): number | null {
  const { rows, firstRows, firstUs, lastUs } = progress.arrivals;
  const growth = base.backlog_growth_ms_per_second;
  const busyUs = withoutWaitUs(lastUs - firstUs, progress);
  const asArrived = busyUs > 0 ? ((rows - firstRows) * 1e6) / busyUs : null;
  const offeredWhole = base.offered_rate_rows_per_second > 0 && !progress.state.cut && progress.state.failure === null;
  if (!offeredWhole || rows === 0) return asArrived;
  const asOffered = (rows * 1e6) / offeredUs;
  if (growth !== null && growth < BACKLOG_LIMIT_MS_PER_SECOND) return asOffered / (1 + Math.max(0, growth) / 1000);
  return Math.min(asOffered, asArrived ?? asOffered);
}

/** Where a backlog began partway. */
function onsetOf({ arrivals }: Progress, { durationMs }: TrialPlan, rates: Rates | null): Partial<PipelineSample> {
  const { fromDueUs } = backlogOf(arrivals);
  if (fromDueUs === undefined) return {};
  const fell_behind_at_ms = Math.round(fromDueUs / 1000);
  if (rates === null || rates[0] === rates[1] || durationMs === null) return { fell_behind_at_ms };
  const rate = rates[0] + ((rates[1] - rates[0]) * fell_behind_at_ms) / durationMs;
  return { fell_behind_at_ms, fell_behind_at_rows_per_second: Number(rate.toPrecision(2)) };
}

/** `rate` is null for a replay at its own times. */
export function sampleOfTrial(progress: Progress, plan: TrialPlan, rate: number | Rates | null): PipelineSample {
  const rates: Rates | null = typeof rate === "number" ? [rate, rate] : rate;
  const { arrivals, counts, state, usage } = progress;
  const expectsAll = plan.expectsAll && !progress.reshapes;
  const whole = state.failure === null && !state.cut;
  const offeredUs = (state.offeredUs || progress.elapsedUs) + 1;
  const planned = Math.max(progress.plannedRows ?? 0, counts.sent);
  const plannedUs = plan.durationMs ? plan.durationMs * 1000 : offeredUs;
  const meanRate = rates ? (rates[0] + rates[1]) / 2 : (counts.sent * 1e6) / plannedUs;
  const base = makeSample([arrivals], {
    ...plan,
    offeredRowsPerSecond: plan.paced ? meanRate : 0,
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
    ...onsetOf(progress, plan, rates),
    throughput_rows_per_second: throughputOf(progress, base, plannedUs),
    driver_limited: limited,
    driver_lateness_p99_ms: lateMs,
    sent_rows: counts.sent,
    duplicated_rows: counts.duplicated,
    reordered_rows: counts.reordered,
    lost_rows: whole ? missing : null,
    unfinished_rows: whole ? 0 : missing,
    buffers_output: state.held.rows > 1 || state.answeredOnClose,
    target_cpu_cores: usage.cores,
    target_resident_bytes: usage.residentBytes,
    target_event_loop_delay_p99_ms: usage.loopDelayP99Ms,
    failure: state.failure,
    ...(progress.warnings?.length ? { warnings: progress.warnings } : {}),
  };
  return { ...sample, reason: reasonOf(sample, { cut: state.cut, p99LimitMs: plan.p99LimitMs }) };
}
