// Sums a run up as a result: a score for each iteration, and every secondary metric in the same form.
import { median } from "simple-statistics";
import * as v from "valibot";
import { type PipelineSample, pipelineSampleSchema } from "../../formats/pipeline_sample.ts";
import {
  type ForkEvidence,
  type Metric,
  type PipelineSummary,
  type Result,
  resultSchema,
} from "../../formats/report.ts";
import { mean, metricFrom, sum } from "../../stats/estimate.ts";
import { percentiles } from "../../stats/histogram.ts";
import type { Broken } from "../define/discover.ts";
import { identityOf, type Side } from "../define/side.ts";
import type { Reading } from "../fork/protocol.ts";
import { PREDICTABLE } from "../measure/luck.ts";
import {
  costNs,
  type ForkRun,
  type Iteration,
  invocationsIn,
  nsPerInvocation,
  type Run,
  samplesIn,
  total,
} from "../measure/run.ts";
import { unsettledWarning } from "../measure/steadiness.ts";

type Histogram = [value: number, count: number][];

const PERCENTILES = { "p0.50": 50, "p0.99": 99, "p1.00": 100 };

function scoreOf({ mode, unitNs }: Side, fork: ForkRun, { slices, pinned }: Iteration): number {
  const time = nsPerInvocation(slices, pinned) / fork.operationsPerInvocation / unitNs;
  return mode === "thrpt" ? 1 / time : time;
}

function histogramOf({ unitNs }: Side, fork: ForkRun, { histogram }: Iteration): Histogram {
  return histogram.map(([ns, count]) => [ns / fork.operationsPerInvocation / unitNs, count]);
}

function pipelineSamples(iteration: Iteration): PipelineSample[] {
  return samplesIn(iteration).flatMap((content) => {
    const parsed = v.safeParse(pipelineSampleSchema, content);
    return parsed.success ? [parsed.output] : [];
  });
}

function known(samples: PipelineSample[], key: keyof PipelineSample): number[] {
  return samples.flatMap((sample) => (sample[key] === null ? [] : [Number(sample[key])]));
}

function readingsOf(side: Side, fork: ForkRun, iteration: Iteration, withCpuTime: boolean): Record<string, Reading> {
  const { slices, pinned, counts, childrenCpuMs } = iteration;
  const readings: Record<string, Reading> = {};
  const add = (name: string, values: number[], unit: string, direction: Reading["direction"] = "lower"): void => {
    if (values.length > 0) readings[name] = { value: mean(values), unit, direction };
  };
  for (const [noun, count] of Object.entries(counts)) {
    add(`${noun}/s`, [(count * 1e9) / Math.max(1, costNs(slices, pinned))], `${noun}/s`, "higher");
  }
  for (const [name, percent] of side.mode === "sample" ? Object.entries(PERCENTILES) : []) {
    add(name, percentiles(histogramOf(side, fork, iteration), [percent]), side.unit);
  }
  const samples = pipelineSamples(iteration);
  add("cpu_time_per_row", known(samples, "cpu_time_ns_per_row"), "ns/row");
  add("p50", known(samples, "event_time_latency_p50_ms"), "ms");
  add("p99", known(samples, "event_time_latency_p99_ms"), "ms");
  add("keeps_up", known(samples, "keeps_up"), "share", "higher");
  if (withCpuTime && samples.length === 0 && childrenCpuMs !== null && side.command === undefined) {
    const cpuNs = total(slices, ({ cpuNs, timedShare }) => cpuNs * timedShare) + childrenCpuMs * 1e6;
    add("cpu_time", [cpuNs / invocationsIn(slices) / fork.operationsPerInvocation], "ns/op");
  }
  return { ...readings, ...iteration.metrics };
}

function secondaryOf({ side, forks }: Run, withCpuTime: boolean): Record<string, Metric> {
  const readings = forks.map((fork) => fork.iterations.map((each) => readingsOf(side, fork, each, withCpuTime)));
  const secondary: Record<string, Metric> = {};
  for (const [name, { unit, direction }] of new Map(readings.flat().flatMap(Object.entries<Reading>))) {
    const values = readings.map((fork) => fork.flatMap((iteration) => iteration[name]?.value ?? []));
    secondary[name] = metricFrom(values, unit, direction);
  }
  // A mean of percentiles is no percentile, so these scores come from all the durations together.
  const pooled = forks.flatMap((fork) => fork.iterations.flatMap((each) => histogramOf(side, fork, each)));
  for (const [name, percent] of pooled.length > 0 ? Object.entries(PERCENTILES) : []) {
    Object.assign(secondary[name], { score: percentiles(pooled, [percent])[0], interval: null });
  }
  return secondary;
}

function pipelineOf(forks: ForkRun[]): PipelineSummary | null {
  const samples = forks.flatMap(({ iterations }) => iterations.flatMap(pipelineSamples));
  if (samples.length === 0) return null;
  const middle = (key: keyof PipelineSample): number | null =>
    known(samples, key).length > 0 ? median(known(samples, key)) : null;
  return {
    offered_rate_rows_per_second: middle("offered_rate_rows_per_second") ?? 0,
    throughput_rows_per_second: middle("throughput_rows_per_second"),
    cpu_time_ns_per_row: middle("cpu_time_ns_per_row"),
    event_time_latency_p50_ms: middle("event_time_latency_p50_ms"),
    event_time_latency_p95_ms: middle("event_time_latency_p95_ms"),
    event_time_latency_p99_ms: middle("event_time_latency_p99_ms"),
    event_time_latency_max_ms: middle("event_time_latency_max_ms"),
    latency_growth_ratio: middle("latency_growth_ratio"),
    backlog_growth_ms_per_second: middle("backlog_growth_ms_per_second"),
    samples: samples.length,
    complete_samples: sum(known(samples, "complete")),
    sustainable_samples: sum(known(samples, "sustainable")),
    keeps_up_samples: sum(known(samples, "keeps_up")),
  };
}

function evidenceOf(side: Side, fork: ForkRun): ForkEvidence {
  const { warmups, iterations } = fork;
  return {
    warmup_scores: warmups.map((iteration) => scoreOf(side, fork, iteration)),
    wall_ms: iterations.map(({ slices }) => total(slices, ({ wallNs }) => wallNs) / 1e6),
    cpu_ms: iterations.map(({ slices }) => total(slices, ({ cpuNs }) => cpuNs) / 1e6),
    gc_ms: iterations.map(({ gcMs }) => gcMs),
    run_queue_ms: iterations.map(({ slices }) => slices[0].main && total(slices, (s) => s.main?.runQueueNs ?? 0) / 1e6),
    other_load_cores: iterations.map(({ otherLoadCores }) => otherLoadCores),
    deoptimisations: iterations.map(({ compiler }) => compiler?.deoptimisations ?? null),
  };
}

/** `withCpuTime` adds the CPU time of all threads, which shows work that wall time hides on another core. */
export function resultOf(run: Run, withCpuTime = false): Result {
  const { side, failure } = run;
  const forks = failure === null ? run.forks : [];
  const byIteration = <T>(read: (side: Side, fork: ForkRun, iteration: Iteration) => T): T[][] =>
    forks.map((fork) => fork.iterations.map((iteration) => read(side, fork, iteration)));
  const hasEvidence = forks[0]?.hasEvidence;
  const unsettled = unsettledWarning(forks);
  const sharedNodeArgs =
    forks[0]?.nodeArgs.filter((flag) => PREDICTABLE.includes(flag) || side.nodeArgs.includes(flag)) ?? side.nodeArgs;
  const drawnNodeArgs = forks.map(({ nodeArgs }) => nodeArgs.filter((flag) => !sharedNodeArgs.includes(flag)));
  const result: Result = {
    ...identityOf(side),
    mode: side.mode,
    ...metricFrom(byIteration(scoreOf), side.unit, side.mode === "thrpt" ? "higher" : "lower"),
    histograms: side.mode === "sample" ? byIteration(histogramOf) : undefined,
    secondary: secondaryOf({ ...run, forks }, withCpuTime),
    warnings: [
      ...(forks.find(({ warnings }) => warnings.length > 0)?.warnings ?? []),
      ...(unsettled ? [unsettled] : []),
    ],
    unread_getters: forks.find(({ unreadGetters }) => unreadGetters.length > 0)?.unreadGetters,
    kept_memory: forks.find(({ keptMemory }) => keptMemory)?.keptMemory,
    failure: failure && { cause: failure.cause, location: failure.location },
    profiled: side.profiler?.name ?? null,
    threshold_percent: side.thresholdPercent,
    node_args: side.command ? null : sharedNodeArgs,
    node_args_by_fork: drawnNodeArgs.flat().length > 0 ? drawnNodeArgs : undefined,
    pipeline: pipelineOf(forks),
    evidence: hasEvidence ? forks.map((fork) => evidenceOf(side, fork)) : null,
  };
  if (unsettled) for (const metric of [result, ...Object.values(result.secondary)]) metric.interval = null;
  return result;
}

/** A file that could not be loaded stands in a report under its own name. */
export function resultOfBroken({ file, failure }: Broken): Result {
  const unscored = { unit: "ops/s", direction: "higher", score: null, forks: [] };
  return v.parse(resultSchema, { benchmark: file, params: {}, mode: "thrpt", ...unscored, failure });
}
