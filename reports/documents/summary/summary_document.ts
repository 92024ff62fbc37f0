import { groupBy } from "../../../engine/base/group_by.ts";
import { labelOf, type Metric, type Report, type Result } from "../../../engine/formats/report.ts";
import { coefficientOfVariation } from "../../../engine/stats/estimate.ts";
import { isPaced } from "../../judge/metrics.ts";
import { type Block, type Document, section, table } from "../../render/document.ts";
import { formatInterval, formatNumber, formatShare } from "../../render/numbers.ts";
import { describeRun } from "./environment.ts";
import { instabilityNotes } from "./instability.ts";
import { readings } from "./readings.ts";
import { firstCharts, forksChart, latencyChart, sweepCharts } from "./result_charts.ts";

/** Takes the parameters that all of a class's results share out of their names, and says them once. */
function withoutSharedParams(results: Result[]): { results: Result[]; shared: Block[] } {
  const classOf = ({ benchmark }: Result): string => benchmark.replace(/\.[^.]*$/, "");
  const constants = new Map<string, Record<string, string>>();
  for (const [name, group] of groupBy(results, classOf)) {
    const same = Object.entries(group[0].params).filter(([key, value]) =>
      group.every((one) => one.params[key] === value),
    );
    if (group.length > 1 && same.length > 0) constants.set(name, Object.fromEntries(same));
  }
  return {
    results: results.map((result) => {
      const constant = constants.get(classOf(result)) ?? {};
      const varied = Object.entries(result.params).filter(([key]) => !Object.hasOwn(constant, key));
      return { ...result, params: Object.fromEntries(varied) };
    }),
    shared: [...constants].map(([benchmark, params]) => ({
      type: "note",
      level: "info",
      text: `Throughout: ${labelOf({ benchmark, params })}`,
    })),
  };
}

function metricCells({ forks, summary, score, interval, unit }: Metric): string[] {
  const count = forks.flat().length || summary?.count;
  const variation = summary && score ? summary.standard_deviation / score : coefficientOfVariation(forks);
  return [formatNumber(count), formatNumber(score), formatInterval(interval), unit, formatShare(variation)];
}

function scoreRows(result: Result): string[][] {
  const marks = `${isPaced(result) ? " (paced)" : ""}${result.profiled ? " (profiled)" : ""}`;
  if (result.failure) return [[labelOf(result), result.mode, "", "", "failed", "", "", ""]];
  if (result.unaffected) return [[labelOf(result), result.mode, "", "", "not timed", "", "", ""]];
  return [
    [labelOf(result) + marks, result.mode, formatNumber(result.forks.length || null), ...metricCells(result)],
    ...Object.entries(result.secondary).map(([name, metric]) => [`  · ${name}`, "", "", ...metricCells(metric)]),
  ];
}

function pipelineRow({ pipeline, ...result }: Result): string[][] {
  if (!pipeline) return [];
  const paced = pipeline.offered_rate_rows_per_second > 0;
  const ofAll = (count: number): string => `${count}/${pipeline.samples}`;
  const latencies = (["p50", "p95", "p99", "max"] as const).map((name) => pipeline[`event_time_latency_${name}_ms`]);
  const figures = [pipeline.throughput_rows_per_second, pipeline.cpu_time_ns_per_row, ...latencies];
  return [
    [
      labelOf(result),
      ...[...figures, pipeline.latency_growth_ratio].map((value) => formatNumber(value, 3)),
      ofAll(pipeline.complete_samples),
      ...[pipeline.sustainable_samples, pipeline.keeps_up_samples].map((count) => (paced ? ofAll(count) : "unpaced")),
    ],
  ];
}

function failureNote({ failure, ...result }: Result): Block[] {
  if (!failure) return [];
  const place = failure.location ? `\nat ${failure.location}` : "";
  return [{ type: "note", level: "alarm", text: `${labelOf(result)} failed: ${failure.cause}${place}` }];
}

function warningNotes(result: Result): Block[] {
  return result.warnings.map(({ message }) => ({
    type: "note",
    level: "warning",
    text: `${labelOf(result)}: ${message}`,
  }));
}

const SCORE_TITLES = ["Benchmark", "Mode", ">Forks", ">Count", ">Score", ">95% interval", "Unit", ">CV"];
const PIPELINE_TITLES = [
  "Pipeline",
  ">Rows/s",
  ">CPU ns/row",
  ">p50 ms",
  ">p95 ms",
  ">p99 ms",
  ">Max ms",
  ">Growth",
  ">Complete",
  ">Sustainable",
  ">Keeps up",
];

export function summaryDocument(report: Report): Document {
  const { results, shared } = withoutSharedParams(report.results);
  const measured = results.filter(({ score }) => score !== null);
  const run = describeRun(report);
  const evidence = firstCharts(measured, (result) => [
    ...forksChart(labelOf(result), result.unit, [{ name: "score", forks: result.forks }]),
    ...latencyChart(labelOf(result), { latency: result }),
  ]);
  return {
    title: "Benchmark results",
    blocks: [
      ...(run ? [{ type: "text", text: `Measured on ${run}.` } as const] : []),
      ...report.warnings.map(({ message }): Block => ({ type: "note", level: "warning", text: message })),
      table(SCORE_TITLES, results.flatMap(scoreRows)),
      ...shared,
      ...section("Failures", results.flatMap(failureNote)),
      ...section("Pipelines: medians of the measured samples", [table(PIPELINE_TITLES, measured.flatMap(pipelineRow))]),
      ...section("What the numbers say", readings(measured)),
      ...section("Warnings", [...results.flatMap(warningNotes), ...measured.flatMap(instabilityNotes)]),
      ...section("Scores by parameter", sweepCharts(measured)),
      ...section("Every fork and iteration", evidence),
    ],
  };
}
