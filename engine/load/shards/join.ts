// The shards of one load as one sample. Their histograms are added, and the whole is judged as any trial is.
import { withoutRepeats } from "../../base/doubt.ts";
import { InputError } from "../../base/errors.ts";
import type { LoadShard } from "../../formats/load_shard.ts";
import type { PipelineSample } from "../../formats/pipeline_sample.ts";
import { checkWhole } from "../../formats/shard.ts";
import { sum } from "../../stats/estimate.ts";
import { countLatency, denseOf, sparseOf } from "../latency_counts.ts";
import { type Arrivals, mergeArrivals } from "../latency_recorder.ts";
import { joinRoutes, type RouteTallies } from "../routes/route_ledger.ts";
import { StepLedger, type StepTallies } from "../step_ledger.ts";
import { benchmarkPlan, LATEST_START_MS, type TrialPlan } from "../trial/plan.ts";
import { nothingYet, type Progress } from "../trial/progress.ts";
import { sampleOfTrial } from "../trial/trial_sample.ts";

/** These say that a shard had too few rows, which the whole may not. */
const OF_A_PART = ["rare_routes", "unseen_route", "short_for_cycle", "only_accepted"];

function checkJoinable(parts: LoadShard[], paths: string): void {
  const refuse = (cause: string): InputError => new InputError(`Cannot join ${paths}: ${cause}.`);
  const nameOf = ({ shard }: LoadShard): string => `shard ${shard.index}/${shard.count}`;
  checkWhole(
    parts.map(({ shard }) => shard),
    paths,
  );
  const [first] = parts;
  if (parts.length > first.shard.count) throw refuse("a shard is there twice. Give each once");
  for (const part of parts) {
    if (part.start_at !== first.start_at || JSON.stringify(part.load) !== JSON.stringify(first.load))
      throw refuse(
        `${nameOf(part)} offered another load than ${nameOf(first)}. Give all the same flags and --start-at`,
      );
    if (part.late_ms === null) throw refuse(`${nameOf(part)} never began (${part.sample.reason}). Run the load again`);
    if (part.late_ms > LATEST_START_MS)
      throw refuse(
        `${nameOf(part)} began ${Math.round(part.late_ms)} ms late, so the target never had the whole load. Give a later --start-at`,
      );
  }
}

const overTimeOf = ({ stretch_us, stretches }: Pick<LoadShard, "stretch_us" | "stretches">) => ({
  stretchRows: stretch_us,
  stretches: Float64Array.from(stretches),
});

function arrivalsOf(part: LoadShard): Arrivals {
  const { sample, halves, load } = part;
  return {
    rows: sample.processed_rows,
    firstUs: part.first_us ?? Number.POSITIVE_INFINITY,
    firstRows: Math.min(1, sample.processed_rows),
    lastUs: part.last_us ?? Number.NEGATIVE_INFINITY,
    maxLatencyUs: 1000 * (sample.event_time_latency_max_ms ?? 0),
    halfway: 500 * (load.duration_ms ?? Number.POSITIVE_INFINITY),
    halves: [denseOf(sparseOf(halves[0])), denseOf(sparseOf(halves[1]))],
    ...overTimeOf(part),
  };
}

function routesOf({ routes }: LoadShard): RouteTallies {
  return new Map(
    routes.map((one) => [
      one.route,
      {
        sent: one.sent,
        failed: one.failed,
        totalUs: one.total_us,
        latencies: sparseOf(one.latencies),
        ...overTimeOf(one),
      },
    ]),
  );
}

function stepsOf(parts: LoadShard[], { steps, p99LimitMs }: TrialPlan): StepTallies | undefined {
  if (steps === undefined) return undefined;
  const { tallies } = new StepLedger(steps, p99LimitMs);
  for (const part of parts) {
    for (const [at, step] of part.steps.entries()) {
      const all = tallies.steps[at];
      for (const count of ["sent", "failed", "arrived"] as const) all[count] += step[count];
      all.lastUs = Math.max(all.lastUs, step.last_us);
      for (const [latencyUs, rows] of step.latencies) countLatency(all.latencies, latencyUs, rows);
    }
    const { sent = [], ended = [], in_time: inTime = [] } = part.moments ?? {};
    for (const [name, counts] of Object.entries({ sent, ended, inTime }))
      for (const [at, rows] of counts.entries()) tallies.moments[name as keyof StepTallies["moments"]][at] += rows;
  }
  return tallies;
}

function added(counts: (Record<string, number> | undefined)[]): Map<string, number> {
  const all = new Map<string, number>();
  for (const [name, count] of counts.flatMap((one) => Object.entries(one ?? {})))
    all.set(name, (all.get(name) ?? 0) + count);
  return all;
}

function progressOf(parts: LoadShard[], plan: TrialPlan): Progress {
  const samples = parts.map(({ sample }) => sample);
  const total = (field: keyof PipelineSample): number => sum(samples.map((sample) => Number(sample[field] ?? 0)));
  const empty = nothingYet();
  const sent = total("sent_rows");
  const unique = sent - total("lost_rows") - total("unfinished_rows");
  const byCause = added(samples.map((sample) => sample.failures_by_cause));
  return {
    ...empty,
    state: {
      ...empty.state,
      failure: samples.find(({ failure }) => failure)?.failure ?? null,
      cut: parts.some(({ cut }) => cut),
      offeredUs: Math.max(...parts.map(({ offered_us }) => offered_us)),
    },
    arrivals: mergeArrivals(parts.map(arrivalsOf)),
    counts: { sent, unique, duplicated: total("duplicated_rows"), reordered: total("reordered_rows") },
    failures: { ...empty.failures, rows: total("failed_rows"), byCause },
    statuses: Object.fromEntries(added(samples.map(({ statuses }) => statuses))),
    routes: joinRoutes(parts.map(routesOf), [...(plan.routeLimitsMs?.keys() ?? [])]),
    steps: stepsOf(parts, plan),
    plannedRows: total("expected_rows"),
    peakBacklogRows: total("peak_backlog_rows"),
    owesAll: plan.expectsAll,
    counted: samples.some(({ latency_inferred }) => latency_inferred),
    warnings: withoutRepeats(
      samples.flatMap(({ warnings = [] }) => warnings.filter(({ code }) => !OF_A_PART.includes(code))),
    ),
  };
}

export function joinLoad(parts: LoadShard[], paths: string): PipelineSample {
  checkJoinable(parts, paths);
  const [{ load, sample: first }] = parts;
  const plan: TrialPlan = {
    ...benchmarkPlan(load.duration_ms, first.expected_rows !== null),
    paced: true,
    p99LimitMs: load.p99_limit_ms,
    routeLimitsMs: new Map(load.route_limits_ms),
    maxErrorShare: load.max_error_share,
    steps: load.steps?.map(({ from, to, duration_ms }) => ({ from, to, durationMs: duration_ms })),
  };
  const joined = sampleOfTrial(progressOf(parts, plan), plan, load.rates);
  const sample = {
    ...joined,
    driver_lateness_p99_ms: Math.max(...parts.map((part) => part.sample.driver_lateness_p99_ms ?? 0)),
  };
  const limited = parts.find((part) => part.sample.driver_limited)?.sample;
  return limited
    ? { ...sample, driver_limited: true, keeps_up: sample.keeps_up || null, reason: limited.reason }
    : sample;
}
