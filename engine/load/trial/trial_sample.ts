// The sample that follows from what a trial was asked and what it saw.

import { doubt } from "../../base/doubt.ts";
import type { PipelineSample, RouteSample } from "../../formats/pipeline_sample.ts";
import { BACKLOG_LIMIT_MS_PER_SECOND } from "../../stats/thresholds.ts";
import { backlogOf } from "../backlog.ts";
import { burstOf } from "../burst.ts";
import { percentileMs, toHistogram } from "../latency_histogram.ts";
import { joinRoutes } from "../routes/route_ledger.ts";
import { doubtsOfRoutes, routesOf } from "../routes/route_verdicts.ts";
import { makeSample } from "../sample.ts";
import { durationMsOf, rowsIn } from "../timetable.ts";
import { memoryGrowthOf } from "./memory_growth.ts";
import { LATEST_START_MS, loosestLimitMs, type Rates, type TrialPlan, tooManyFailed } from "./plan.ts";
import type { Progress } from "./progress.ts";
import { recoveryIn } from "./recovery.ts";
import { doubtsOfTrial, type OwnLimit, reasonOf } from "./verdict.ts";

/** Of a shared thread. It is well under half, since the driver's cost is measured beforehand and a core's speed varies. */
const OWN_SHARE = 0.25;
/** Lateness below this decides nothing. */
const SLIGHT_MS = { keptUp: 50, otherwise: 5 };
/** Failures are spread evenly if no stretch without one is longer than this share of the rows since the first. */
const EVEN_GAP_SHARE = 0.05;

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

/**
 * A limiter lets a first burst through, which is no part of what it sustains. But where it takes and refuses rows in
 * long turns, the time since its first refusal holds more of the one than of the other, and says nothing.
 */
function throughputSinceErrors({ failures, counts }: Progress, rate: number): number | undefined {
  const rows = counts.sent - failures.firstIndex;
  const longestGap = Math.max(failures.longestGap, counts.sent - failures.lastIndex);
  return failures.rows < rows && longestGap <= EVEN_GAP_SHARE * rows ? rate * (1 - failures.rows / rows) : undefined;
}

function failuresOf(progress: Progress, rate: number): Partial<PipelineSample> {
  const { failures } = progress;
  if (failures.rows === 0) return { failed_rows: 0 };
  const commonestFirst = [...failures.byCause].sort(([, a], [, b]) => b - a);
  return {
    failed_rows: failures.rows,
    failures_by_cause: Object.fromEntries(commonestFirst),
    throughput_since_errors_rows_per_second: throughputSinceErrors(progress, rate),
  };
}

/** Which limit of Weir's own, if any, may have decided the trial. */
function ownLimitOf(progress: Progress, plan: TrialPlan, base: PipelineSample, lateMs: number): OwnLimit {
  const { state, connectionWaitUs, ownWorkUs } = progress;
  if (!plan.paced || state.failure !== null) return null;
  const p99Ms = base.event_time_latency_p99_ms ?? 0;
  const behind = state.cut || (base.backlog_growth_ms_per_second ?? 0) >= BACKLOG_LIMIT_MS_PER_SECOND;
  const waitMs = connectionWaitUs / 1000;
  if (!base.keeps_up && waitMs > SLIGHT_MS.otherwise && (behind || p99Ms - waitMs <= plan.p99LimitMs))
    return "connections";
  if (lateMs > Math.max(base.keeps_up ? SLIGHT_MS.keptUp : SLIGHT_MS.otherwise, p99Ms / 2)) return "schedule";
  return behind && ownWorkUs > (state.offeredUs || progress.elapsedUs) * OWN_SHARE ? "schedule" : null;
}

/** A load keeps up only if every route does. A route that is the whole load has the whole's backlog. */
function withRoutes(sample: PipelineSample, routes: RouteSample[]): PipelineSample {
  if (routes.length === 0) return sample;
  if (routes.length === 1) {
    const keeps_up = sample.keeps_up && (routes[0].p99_ms ?? 0) <= routes[0].p99_limit_ms;
    return {
      ...sample,
      keeps_up,
      routes: [{ ...routes[0], keeps_up, backlog_growth_ms_per_second: sample.backlog_growth_ms_per_second ?? 0 }],
    };
  }
  const growth = Math.max(...routes.map((route) => route.backlog_growth_ms_per_second));
  const isOfAFew =
    growth >= BACKLOG_LIMIT_MS_PER_SECOND && (sample.backlog_growth_ms_per_second ?? 0) < BACKLOG_LIMIT_MS_PER_SECOND;
  return {
    ...sample,
    ...(isOfAFew && { backlog_growth_ms_per_second: growth, backlog_of_a_few: true }),
    keeps_up: sample.keeps_up && routes.every(({ keeps_up }) => keeps_up !== false),
    routes,
  };
}

function meanRateOf(rates: Rates | null, { steps }: TrialPlan, sentPerSecond: number): number {
  if (steps !== undefined) return (rowsIn(steps) * 1000) / durationMsOf(steps);
  return rates ? (rates[0] + rates[1]) / 2 : sentPerSecond;
}

/** `rate` is null for steps, and for a replay at its own times. */
export function sampleOfTrial(
  progress: Progress,
  plan: TrialPlan,
  rate: number | Rates | null,
  timeline: PipelineSample["timeline"] = undefined,
): PipelineSample {
  const rates: Rates | null = typeof rate === "number" ? [rate, rate] : rate;
  const { arrivals, counts, failures, state, usage, owesAll } = progress;
  const whole = state.failure === null && !state.cut;
  const planned = Math.max(progress.plannedRows ?? 0, counts.sent);
  const plannedUs = plan.durationMs ? plan.durationMs * 1000 : (state.offeredUs || progress.elapsedUs) + 1;
  const meanRate = meanRateOf(rates, plan, (counts.sent * 1e6) / plannedUs);
  const failing = tooManyFailed(failures.rows, counts.sent, plan.maxErrorShare);
  const tallies = joinRoutes([progress.routes ?? new Map()], [...(plan.routeLimitsMs?.keys() ?? [])]);
  const routes = plan.paced ? routesOf(tallies, plan, state.cut ? state.offeredUs + 1 : plannedUs) : [];
  const ofAll = makeSample([arrivals], {
    p99LimitMs: routes.length > 0 ? loosestLimitMs(plan) : plan.p99LimitMs,
    offeredRowsPerSecond: plan.paced ? meanRate : 0,
    expectedRows: owesAll ? planned : null,
    complete: whole && !failing && (!owesAll || (counts.unique === planned && counts.duplicated === 0)),
    cpuTimeUs: usage.cpuMs === null ? null : usage.cpuMs * 1000,
    inputRows: counts.sent,
  });
  const base = withRoutes(ofAll, routes);
  const lateMs = plan.paced ? percentileMs(toHistogram(progress.ownLateness), 99) : null;
  const missing = owesAll ? counts.sent - counts.unique : null;
  const ownLimit = failing ? null : ownLimitOf(progress, plan, base, lateMs ?? 0);
  const memory = memoryGrowthOf(timeline ?? [], state.offeredUs / 1000 || Number.POSITIVE_INFINITY);
  const sample: PipelineSample = {
    ...base,
    ...(ownLimit && !base.keeps_up ? { keeps_up: null, sustainable: null } : {}),
    ...onsetOf(progress, plan, rates),
    ...failuresOf(progress, meanRate),
    ...(plan.steps && progress.steps ? burstOf(plan.steps, progress.steps, owesAll) : {}),
    ...(!plan.steps && owesAll && base.keeps_up === false ? recoveryIn(timeline ?? [], plan.p99LimitMs) : {}),
    ...(Object.keys(progress.statuses).length > 0 ? { statuses: { ...progress.statuses } } : {}),
    throughput_rows_per_second: throughputOf(progress, base, plannedUs),
    p99_limit_ms: plan.paced ? plan.p99LimitMs : undefined,
    latency_inferred: progress.counted,
    driver_limited: ownLimit !== null,
    driver_lateness_p99_ms: lateMs,
    ...(progress.connectionWaitUs > 0 ? { connection_wait_max_ms: progress.connectionWaitUs / 1000 } : {}),
    sent_rows: counts.sent,
    duplicated_rows: counts.duplicated,
    reordered_rows: counts.reordered,
    lost_rows: whole ? missing : null,
    unfinished_rows: whole ? 0 : missing,
    peak_backlog_rows: owesAll && plan.paced ? progress.peakBacklogRows : null,
    buffers_output: state.held.rows > 1 || state.answeredOnClose,
    target_cpu_cores: usage.cores,
    target_busiest_thread_share: usage.busiestThreadShare,
    target_core_wait_share: usage.coreWaitShare,
    target_resident_bytes: usage.peakResidentBytes,
    memory_growth_bytes_per_second: memory.bytesPerSecond,
    target_event_loop_delay_p99_ms: usage.loopDelayP99Ms,
    host_busy_share: usage.hostShare,
    host_others_share: usage.othersShare,
    failure: state.failure,
    ...(timeline ? { timeline } : {}),
  };
  const seen = {
    ...plan,
    cut: state.cut,
    failing,
    ownLimit,
    memoryClimbs: memory.steady,
    oneAtATime: progress.oneAtATime,
    replies: progress.replies,
  };
  const warnings = [...progress.warnings, ...doubtsOfTrial(sample, seen)];
  if (Number(state.lateMs) > LATEST_START_MS) warnings.push(doubt("late_start", String(state.lateMs)));
  if (whole) warnings.push(...doubtsOfRoutes(routes, plan));
  return { ...sample, ...(warnings.length > 0 ? { warnings } : {}), reason: reasonOf(sample, seen) };
}
