// What a run's pipeline figures mean, and what to try next.
import { BACKLOG_LIMIT_MS_PER_SECOND } from "../../../engine/formats/pipeline_sample.ts";
import { labelOf, type Result } from "../../../engine/formats/report.ts";
import { changeIn, clearAmong, MIN_FORKS } from "../../../engine/stats/evidence.ts";
import { ALPHA, evidenceOf } from "../../judge/judge.ts";
import { keyOf } from "../../judge/metrics.ts";
import type { Block } from "../../render/document.ts";
import { formatChange, formatInterval, formatNumber, formatQuantity, formatShare } from "../../render/numbers.ts";

function paceReading(result: Result): Block[] {
  const { pipeline } = result;
  if (!pipeline) return [];
  const { samples, complete_samples, keeps_up_samples, backlog_growth_ms_per_second: growth } = pipeline;
  const rate = `${formatNumber(pipeline.offered_rate_rows_per_second)} rows/s`;
  const note = (level: "info" | "warning", text: string): Block[] => [
    { type: "note", level, text: `${labelOf(result)}: ${text}` },
  ];
  if (complete_samples < samples) {
    return note("warning", `${samples - complete_samples} of ${samples} samples lost rows. Trust none of its figures.`);
  }
  if (pipeline.offered_rate_rows_per_second === 0) return [];
  if (keeps_up_samples === samples) return note("info", `steady at ${rate}. Raise the rate to find its limit.`);
  if ((growth ?? 0) >= BACKLOG_LIMIT_MS_PER_SECOND) {
    return note("warning", `backlog growing at ${rate}, by ${formatNumber(growth, 3)} ms a second. Lower the rate.`);
  }
  const share = `kept up with ${rate} in ${keeps_up_samples} of ${samples} samples`;
  return note("warning", `${share}. It is near its limit or the host is busy: lower the rate, or run it again.`);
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
  return costs.map(({ result, feature, extra, share, unit, change }): Block => {
    const percent = (ratio: number): string => formatChange((ratio - 1) * 100);
    const size = `${percent(change.ratio ?? Number.NaN)} CPU time per row`;
    const range = `${size}, 95% interval ${formatInterval(change.interval, percent)}`;
    let text = `no measurable cost of ${feature} (${range}). weir race resolves smaller costs.`;
    if (change.support.kind !== "forks") {
      text = `${feature} reads as ${size}, which is no evidence with fewer than ${MIN_FORKS} forks.`;
    } else if (clear.has(change) && extra > 0) {
      const main = share > 0.5 ? ` It is the main cost: ${formatShare(share)} of the CPU time.` : "";
      text = `a measurable cost of ${feature}, ${formatQuantity(extra, unit, 3)} (${range}).${main} The two ran one after the other, so a drift of the host counts too: confirm it with weir race.`;
    }
    return { type: "note", level: "info", text: `${labelOf(result)}: ${text}` };
  });
}

export function readings(results: Result[]): Block[] {
  return [...results.flatMap(paceReading), ...costReadings(results)];
}
