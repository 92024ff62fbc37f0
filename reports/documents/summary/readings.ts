// What a run's pipeline figures mean, and what to try next.

import { groupBy } from "../../../engine/base/group_by.ts";
import { keyOf, labelOf, type Result } from "../../../engine/formats/report.ts";
import { changeIn, clearAmong } from "../../../engine/stats/evidence.ts";
import { ALPHA, DEFAULT_THRESHOLD_PERCENT, MIN_FORKS } from "../../../engine/stats/thresholds.ts";
import { evidenceOf } from "../../judge/judge.ts";
import { type Block, table } from "../../render/document.ts";
import { formatChange, formatInterval, formatNumber, formatQuantity, formatShare } from "../../render/numbers.ts";

function paceReadings(results: Result[]): Block[] {
  const steady = results.filter(
    ({ pipeline }) => pipeline?.offered_rate_rows_per_second && pipeline.keeps_up_samples === pipeline.samples,
  );
  const byRate = groupBy(steady, ({ pipeline }) => formatNumber(pipeline?.offered_rate_rows_per_second));
  return [...byRate].map(([rate, own]): Block => {
    const subject = own.length === 1 ? `${labelOf(own[0])}:` : `${own.length} pipelines were`;
    return { type: "text", text: `${subject} steady at ${rate} rows/s. Raise the rate to find the limit.` };
  });
}

/** Weir's own scenarios with metrics also have a boundary between threads. */
const HAS_BOUNDARY = /^PipelineBenchmark\.\w+WithObservability/;

/** By their names: `xWithTrace` is `x` plus a feature, and `sourceTransformSink` is `sourceSink` plus the transform. */
function additionOf(benchmark: string, wasRun: (name: string) => boolean): { plain: string; feature: string } | null {
  const [, plain, suffix] = /^(.+?)With([A-Z]\w*)$/.exec(benchmark) ?? [];
  if (suffix === undefined) {
    if (!benchmark.endsWith("TransformSink")) return null;
    return { plain: benchmark.replace(/TransformSink$/, "Sink"), feature: "the transform" };
  }
  const words = suffix.replace(/\B(?=[A-Z])/g, " ").toLowerCase();
  const feature = words.replace("trace", "tracing").replace(/^thread boundary$/, "the thread boundary");
  if (!HAS_BOUNDARY.test(benchmark)) return { plain, feature };
  const withBoundary = `${plain}WithThreadBoundary`;
  return wasRun(withBoundary)
    ? { plain: withBoundary, feature }
    : { plain, feature: `${feature} with a thread boundary` };
}

function costReadings(results: Result[]): Block[] {
  const byKey = new Map(results.map((result) => [keyOf(result), result]));
  const costs = results.flatMap((result) => {
    const addition = additionOf(result.benchmark, (benchmark) => byKey.has(keyOf({ ...result, benchmark })));
    const before = addition && byKey.get(keyOf({ ...result, benchmark: addition.plain }))?.secondary.cpu_time_per_row;
    const after = result.secondary.cpu_time_per_row;
    if (!addition || !before?.score || !after?.score) return [];
    const extra = after.score - before.score;
    const share = 1 - before.score / after.score;
    const change = changeIn(evidenceOf(before, after, "stored"), ALPHA.stored);
    return [{ result, ...addition, extra, share, unit: after.unit, change }];
  });
  const changes = costs.map(({ change }) => change);
  const clear = clearAmong(changes, ALPHA.stored);
  const percent = (ratio: number): string => formatChange((ratio - 1) * 100);
  const rows = costs.map(({ result, feature, extra, share, unit, change }) => {
    const [, high = Number.POSITIVE_INFINITY] = change.interval ?? [];
    let reading = (high - 1) * 100 <= DEFAULT_THRESHOLD_PERCENT.stored ? "no measurable cost" : "not resolved";
    if (change.support.kind !== "forks") reading = `no evidence with fewer than ${MIN_FORKS} forks`;
    else if (clear.has(change) && extra > 0)
      reading = `costs ${formatQuantity(extra, unit, 3)}${share > 0.5 ? `, ${formatShare(share)} of the CPU time` : ""}`;
    const figures = [percent(change.ratio ?? Number.NaN), formatInterval(change.interval, percent)];
    return [labelOf(result), feature, ...figures, reading];
  });
  if (rows.length === 0) return [];
  const text =
    "Each ran after the benchmark that lacks the feature, so a drift of the host counts too. weir race confirms a cost, and resolves smaller ones.";
  return [table(["Benchmark", "Adds", ">CPU per row", ">95% interval", "Reading"], rows), { type: "text", text }];
}

export function readings(results: Result[]): Block[] {
  return [...paceReadings(results), ...costReadings(results)];
}
