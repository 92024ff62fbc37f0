// A report in JMH's JSON format exactly, with JMH's own statistics, so that JMH's viewers open it.
import type { Metric, Report, Result } from "../../../engine/formats/report.ts";
import { criticalT, mean } from "../../../engine/stats/estimate.ts";
import { histogramMoments, percentiles } from "../../../engine/stats/histogram.ts";

const PERCENTS = ["0.0", "50.0", "90.0", "95.0", "99.0", "99.9", "99.99", "99.999", "99.9999", "100.0"];

/** JMH adds these up over the iterations, where it averages all else. */
export const SUMMED_METRICS = ["gc.count", "gc.time"];

/** The unit of the empty metric by which JMH records that a profiler ran. */
export const PROFILER_UNIT = "---";

interface Times {
  warmupTimeMs: number;
  iterationTimeMs: number;
}

function jmhMetric(
  { forks, unit, histograms }: Pick<Metric & Result, "forks" | "unit" | "histograms">,
  summed = false,
) {
  const samples = histograms?.flat(2) ?? forks.flat().map((value) => [value, 1] as const);
  const { count, mean: centre, variance } = histogramMoments(samples);
  const score = summed ? centre * count : centre;
  const error = count > 2 && !summed ? criticalT(0.999, count - 1) * Math.sqrt(variance / count) : Number.NaN;
  const written = (value: number): number | "NaN" => (Number.isFinite(value) ? value : "NaN");
  const values = count > 0 ? percentiles(samples, PERCENTS.map(Number)) : [];
  return {
    score: written(score),
    scoreError: written(error),
    scoreConfidence: (summed ? [score, score] : [score - error, score + error]).map(written),
    scorePercentiles: Object.fromEntries(PERCENTS.map((percent, at) => [percent, written(values[at])])),
    scoreUnit: unit,
    ...(histograms ? { rawDataHistogram: histograms } : { rawData: forks }),
  };
}

function measuredTimes({ evidence }: Result): Times {
  const iterationTimeMs = Math.round(mean(evidence?.flatMap((fork) => fork.wall_ms) ?? [])) || 0;
  return { warmupTimeMs: iterationTimeMs, iterationTimeMs };
}

/** A failed result is left out, as JMH leaves it. Without `timesOf`, an iteration's time is the one measured. */
export function toJmh({ results, environment }: Report, timesOf: (result: Result) => Times = measuredTimes): object[] {
  const version = environment.runtime?.replace(/^node /, "") ?? "";
  return results.flatMap((result) => {
    if (result.score === null) return [];
    const time = (ms: number): string => {
      if (result.mode === "ss") return "single-shot";
      return ms % 1000 === 0 ? `${ms / 1000} s` : `${ms} ms`;
    };
    const { warmupTimeMs, iterationTimeMs } = timesOf(result);
    const secondary = Object.entries(result.secondary).map(([name, metric]) => [
      name,
      jmhMetric(metric, SUMMED_METRICS.includes(name)),
    ]);
    if (result.profiled) secondary.push([result.profiled, jmhMetric({ forks: [], unit: PROFILER_UNIT })]);
    return {
      jmhVersion: "1.37",
      benchmark: result.benchmark,
      mode: result.mode,
      threads: 1,
      forks: result.forks.length,
      jvm: "node",
      jvmArgs: result.node_args ?? [],
      jdkVersion: version,
      vmName: "node",
      vmVersion: version,
      warmupIterations: result.evidence?.[0]?.warmup_scores.length ?? 0,
      warmupTime: time(warmupTimeMs),
      warmupBatchSize: 1,
      measurementIterations: result.forks[0]?.length ?? 0,
      measurementTime: time(iterationTimeMs),
      measurementBatchSize: 1,
      ...(Object.keys(result.params).length > 0 ? { params: result.params } : {}),
      primaryMetric: jmhMetric(result),
      secondaryMetrics: Object.fromEntries(secondary),
    };
  });
}
