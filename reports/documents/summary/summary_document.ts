import { formatCount } from "../../../engine/base/count.ts";
import { isVoiding } from "../../../engine/base/doubt.ts";
import { groupBy } from "../../../engine/base/group_by.ts";
import { labelOf, type Metric, type Report, type Result, settingsOf } from "../../../engine/formats/report.ts";
import { coefficientOfVariation } from "../../../engine/stats/estimate.ts";
import { isPaced } from "../../judge/metrics.ts";
import { type Block, type Document, type RowDetail, section, table } from "../../render/document.ts";
import { formatInterval, formatNumber, formatShare, UNKNOWN } from "../../render/numbers.ts";
import { doubtNote } from "../doubt_notes.ts";
import { labeller, sizeOf } from "../row_words.ts";
import { doubtsIn } from "./doubts.ts";
import { describeRun } from "./environment.ts";
import { readings } from "./readings.ts";
import { firstCharts, forksChart, latencyChart, sweepCharts } from "./result_charts.ts";

/** Takes the parameters that all of a class's results share out of their names, and says them once. */
function withoutSharedParams(results: Result[]): { results: Result[]; shared: string[][] } {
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
    shared: [...constants].map(([benchmark, params]) => [benchmark, settingsOf({ params }).join(", ")]),
  };
}

/** The larger side of the interval, as a share of the score. */
function errorText({ score, interval }: Metric): string {
  return score && interval
    ? `±${formatShare(Math.max(score - interval[0], interval[1] - score) / Math.abs(score))}`
    : UNKNOWN;
}

function metricCells(metric: Metric): string[] {
  const { forks, summary, score, interval, unit } = metric;
  const count = forks.flat().length || summary?.count;
  const variation = summary && score ? summary.standard_deviation / score : coefficientOfVariation(forks);
  return [
    formatNumber(score),
    errorText(metric),
    unit,
    formatInterval(interval),
    formatShare(variation),
    formatNumber(count),
  ];
}

const SCORE_TITLES = ["Benchmark", ">Score", ">Error", "Unit", ">95% interval?", ">CV?", ">Count?", ">Forks?", "Mode?"];

/** What stands in the place of its score, if anything does. */
function absenceOf({ failure, unaffected, warnings }: Result): string | undefined {
  if (failure) return "failed";
  if (warnings.some(isVoiding)) return "withheld";
  return unaffected ? "not timed" : undefined;
}

function scoreTable(results: Result[], marks: Map<Result, number[]>): Block {
  const label = labeller(results);
  const lines = results.flatMap((result): { cells: string[]; detail: RowDetail }[] => {
    const name = `${label(result)}${isPaced(result) ? " (paced)" : ""}${result.profiled ? " (profiled)" : ""}`;
    const mark = marks.has(result) ? `[${marks.get(result)}]` : "";
    const absence = absenceOf(result);
    if (absence) return [{ cells: [label(result), absence, "", "", "", "", "", "", result.mode, mark], detail: {} }];
    const cells = [name, ...metricCells(result), formatNumber(result.forks.length || null), result.mode, mark];
    const secondary = Object.entries(result.secondary).map(([metricName, metric]) => ({
      cells: [`  · ${metricName}`, ...metricCells(metric), "", "", ""],
      detail: { continues: true },
    }));
    const sizes = { Score: sizeOf(result.score, result.unit) };
    return [{ cells, detail: { sizes, anchor: label(result), verdict: mark ? "inconclusive" : null } }, ...secondary];
  });
  const titles = marks.size > 0 ? [...SCORE_TITLES, "Doubt"] : SCORE_TITLES;
  const rows = lines.map(({ cells }) => cells.slice(0, titles.length));
  return table(
    titles,
    rows,
    lines.map(({ detail }) => detail),
  );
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

const PIPELINE_TITLES = [
  "Pipeline",
  ">Rows/s",
  ">CPU ns/row",
  ">p50 ms",
  ">p95 ms?",
  ">p99 ms",
  ">Max ms?",
  ">Growth?",
  ">Complete?",
  ">Sustainable?",
  ">Keeps up",
];

const TWO_THROUGHPUTS =
  "Rows/s here runs from the first result to the last. The score above covers the whole run, with its start and its end, so it can be lower.";

function pipelineBlocks(results: Result[]): Block[] {
  const rows = results.flatMap(pipelineRow);
  return rows.length === 0 ? [] : [table(PIPELINE_TITLES, rows), { type: "text", text: TWO_THROUGHPUTS }];
}

function headline(results: Result[], doubted: number): string {
  const failed = results.filter(({ failure }) => failure).length;
  const parts = [formatCount(results.length, "result")];
  if (failed > 0) parts.push(`${formatNumber(failed)} failed`);
  if (doubted > 0) parts.push(`${formatNumber(doubted)} in doubt`);
  return `${parts.join(", ")}. Error is the 95% interval between forks.`;
}

export function summaryDocument(report: Report): Document {
  const { results, shared } = withoutSharedParams(report.results);
  const measured = results.filter((result) => result.score !== null && absenceOf(result) === undefined);
  const { marks, notes } = doubtsIn(results);
  const run = describeRun(report);
  const label = labeller(results);
  const evidence = firstCharts(measured, (result) => [
    ...forksChart(label(result), result.unit, [{ name: "score", forks: result.forks }]),
    ...latencyChart(label(result), { latency: result }),
  ]);
  return {
    title: "Benchmark results",
    blocks: [
      { type: "text", text: headline(results, marks.size) },
      scoreTable(results, marks),
      ...section("Failures", results.flatMap(failureNote)),
      ...section("Warnings", [...report.warnings.map(doubtNote), ...notes]),
      ...section("Pipelines: medians of the measured samples", pipelineBlocks(measured)),
      ...section("What the numbers say", readings(measured)),
      ...section("Measured on", [
        ...(run ? [{ type: "text", text: run } as const] : []),
        table(["Benchmarks", "Parameters throughout"], shared),
      ]),
      ...section("Scores by parameter", sweepCharts(measured)),
      ...section("Every fork and iteration", evidence),
    ],
  };
}
