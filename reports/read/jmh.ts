import * as v from "valibot";
import { InputError } from "../../engine/base/errors.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import type { Metric, Report } from "../../engine/formats/report.ts";
import { checked, finite } from "../../engine/formats/stored.ts";
import { histogramMoments } from "../../engine/stats/histogram.ts";
import { PROFILER_UNIT } from "../documents/exports/to_jmh.ts";
import { directionOf, isTimeUnit } from "../judge/units.ts";
import { foreignMetric, type ResultDraft, reportFrom, withRepeatsNumbered } from "./foreign.ts";

/** JMH writes what is no number as a string. */
const number = v.pipe(
  v.union([v.number(), v.picklist(["NaN", "+INF", "-INF"])], "a number is needed"),
  v.transform(Number),
);
const metricSchema = v.object({
  score: number,
  scoreUnit: v.string(),
  rawData: v.optional(v.array(v.array(number))),
  rawDataHistogram: v.optional(v.array(v.array(v.array(v.tuple([finite, finite]))))),
});
const entrySchema = v.object({
  benchmark: v.string(),
  mode: v.picklist(["thrpt", "avgt", "sample", "ss"]),
  threads: v.optional(v.number(), 1),
  measurementBatchSize: v.optional(v.number(), 1),
  params: v.nullish(
    v.record(v.string(), v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String))),
    {},
  ),
  vmName: v.optional(v.string()),
  jdkVersion: v.optional(v.string()),
  jvmArgs: v.nullish(v.array(v.string()), []),
  primaryMetric: metricSchema,
  secondaryMetrics: v.nullish(v.record(v.string(), metricSchema), {}),
});
type Entry = v.InferOutput<typeof entrySchema>;

function metricOf(metric: Entry["primaryMetric"], direction: Metric["direction"] | null): Metric {
  const values = metric.rawDataHistogram?.map((fork) => fork.map((iteration) => histogramMoments(iteration).mean));
  const forks = (values ?? metric.rawData ?? []).map((fork) => fork.filter(Number.isFinite));
  const read = foreignMetric(forks, metric.scoreUnit, direction);
  // JMH's own score stands: it sums some metrics, and weighs a sample's iterations by their counts.
  return Number.isFinite(metric.score) ? { ...read, score: metric.score } : read;
}

function resultOf(entry: Entry, withThreads: boolean, place: string): ResultDraft {
  const { benchmark, mode, primaryMetric } = entry;
  const unit = primaryMetric.scoreUnit;
  const timeAt = unit.split("/").findIndex(isTimeUnit);
  if (timeAt !== (mode === "thrpt" ? 1 : 0)) {
    const remedy =
      timeAt < 0
        ? ". Known time units: ns, us, ms, s, min."
        : `, which contradicts its mode ${mode}: only thrpt is a rate. Mend the one that is wrong.`;
    throw new InputError(`Cannot read ${place} (${benchmark}) has the unit "${unit}"${remedy}`);
  }
  const others = Object.entries(entry.secondaryMetrics).map(([name, metric]) => ({
    // Older versions write "·gc.count" and "method·p0.50".
    name: name.replace(/^.*·/, ""),
    metric,
  }));
  const measured = others.filter(({ metric }) => metric.scoreUnit !== PROFILER_UNIT);
  const directionFor = (name: string, unit: string) => (name.startsWith("gc.") ? "lower" : directionOf(unit));
  return {
    benchmark,
    params: withThreads ? { ...entry.params, threads: String(entry.threads) } : entry.params,
    mode,
    ...metricOf(primaryMetric, mode === "thrpt" ? "higher" : "lower"),
    plan: { threads: String(entry.threads), measurementBatchSize: String(entry.measurementBatchSize) },
    histograms: primaryMetric.rawDataHistogram,
    secondary: Object.fromEntries(
      measured.map(({ name, metric }) => [name, metricOf(metric, directionFor(name, metric.scoreUnit))]),
    ),
    profiled: others.find(({ metric }) => metric.scoreUnit === PROFILER_UNIT)?.name ?? null,
  };
}

export function isJmh(content: unknown): boolean {
  return (
    Array.isArray(content) &&
    (content.length === 0 || ["benchmark", "primaryMetric"].some((key) => key in Object(content[0])))
  );
}

export function readJmh(content: unknown, path: string): Report {
  const entries = checked(v.array(entrySchema), content, path);
  const byName = groupBy(entries, ({ benchmark }) => benchmark);
  const swept = new Set(
    [...byName].filter(([, all]) => all.some(({ threads }) => threads !== all[0].threads)).map(([name]) => name),
  );
  const results = entries.map((entry, at) => resultOf(entry, swept.has(entry.benchmark), `${path}: result ${at + 1}`));
  const runtime = [entries[0]?.vmName, entries[0]?.jdkVersion].filter(Boolean).join(" ");
  // Files that were joined into one array repeat a benchmark, and those are more forks only on the same JVM.
  const setups = entries.map((one) =>
    JSON.stringify([one.vmName, one.jdkVersion, one.jvmArgs, one.measurementBatchSize]),
  );
  // These size the heap and choose the collector. Others hold paths, and may hold secrets.
  const flags = [...new Set(entries.flatMap(({ jvmArgs }) => jvmArgs.filter((flag) => /^-X[\w:+.=-]+$/.test(flag))))];
  return withRepeatsNumbered(reportFrom(results, path, { runtime: runtime || null, flags }), setups);
}
