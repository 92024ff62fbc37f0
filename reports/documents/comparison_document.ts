import { type Comparison, type ComparisonRow, VERDICTS } from "../../engine/formats/comparison.ts";
import { labelOf, type Report } from "../../engine/formats/report.ts";
import { type Identity, judgedMetrics, keyOf } from "../judge/metrics.ts";
import { inUnit } from "../judge/units.ts";
import { type Block, type Document, section, table } from "../render/document.ts";
import { formatChange, formatInterval, formatNumber } from "../render/numbers.ts";
import { explanationBlocks } from "./profile_document.ts";
import { describeRun } from "./summary/environment.ts";
import { firstCharts, forksChart, latencyChart } from "./summary/result_charts.ts";

const MAX_CHARTED_CHANGES = 80;

export interface ComparisonSides {
  /** With both reports, the page also shows every fork and iteration. */
  baseline?: Report;
  candidate?: Report;
  /** What the user called them: files or revisions. */
  names?: [baseline: string, candidate: string];
}

function verdictText({ verdict, weak, allowed }: ComparisonRow): string {
  return `${verdict}${weak ? " (weak)" : ""}${allowed ? " (allowed)" : ""}`;
}

/** Names a row, with its mode only where a benchmark was run in several. */
function labeller(rows: Identity[]): (row: Identity & { metric?: string }) => string {
  const modes = new Map(rows.map(({ benchmark, mode }) => [benchmark, mode]));
  const mixed = new Set(rows.filter((row) => modes.get(row.benchmark) !== row.mode).map((row) => row.benchmark));
  return ({ metric = "score", ...row }) =>
    `${labelOf(row)}${mixed.has(row.benchmark) ? ` [${row.mode}]` : ""}${metric === "score" ? "" : `: ${metric}`}`;
}

function headline({ results, method, confidence_percent, threshold_percent, shard }: Comparison): string {
  const counts = VERDICTS.flatMap((verdict) => {
    const { length } = results.filter((row) => row.verdict === verdict);
    return length > 0 ? [`${formatNumber(length)} ${verdict}`] : [];
  });
  const intervals = method === "capacity" ? "Intervals span the brackets" : `${confidence_percent}% intervals`;
  const rules = `${intervals}${method === "paired" ? " from paired forks" : ""}, threshold ${threshold_percent}%`;
  const part = shard ? `Shard ${shard.index} of ${shard.count}: ` : "";
  return `${part}${counts.join(", ") || "No results"}. ${rules}; a positive change is better.`;
}

function evidenceCharts(rows: ComparisonRow[], label: (row: Identity) => string, sides: ComparisonSides): Block[] {
  const [before, after] = [sides.baseline, sides.candidate].map(
    (report) => new Map(report?.results.map((result) => [keyOf(result), result])),
  );
  const drawn = new Set<string>();
  return firstCharts(rows, (row) => {
    const key = keyOf(row);
    const baseline = before.get(key);
    const candidate = after.get(key);
    if (!baseline || !candidate || row.ratio === null) return [];
    const metrics = Object.entries({ baseline, candidate }).flatMap(([name, result]) => {
      const metric = judgedMetrics(result).get(row.metric);
      return { name, forks: (metric && inUnit(metric, row.unit))?.forks ?? [] };
    });
    const latency = drawn.has(key) ? [] : latencyChart(label(baseline), { baseline, candidate });
    drawn.add(key);
    return [...forksChart(label(row), row.unit, metrics), ...latency];
  });
}

export function comparisonDocument(comparison: Comparison, sides: ComparisonSides = {}): Document {
  const { added, removed, results, warnings } = comparison;
  const label = labeller(results);
  const oneSided = new Set([...added, ...removed].map(keyOf));
  const rows = results.filter((row) => row.verdict === "failed" || !oneSided.has(keyOf(row)));
  // Many rows share a reason, so each is written once, under the table.
  const reasons = new Map([...new Set(rows.flatMap(({ reason }) => reason ?? []))].map((text, at) => [text, at + 1]));
  const cells = rows.map((row) => [
    label(row),
    formatNumber(row.baseline_score),
    formatNumber(row.candidate_score),
    row.unit,
    formatChange(row.change_percent),
    formatInterval(row.interval_percent, formatChange),
    `${verdictText(row)}${row.reason === null ? "" : ` [${reasons.get(row.reason)}]`}`,
  ]);
  const changes = rows
    .flatMap((row) => (row.change_percent === null ? [] : [{ row, value: row.change_percent }]))
    .slice(0, MAX_CHARTED_CHANGES)
    .map(({ row, value }) => ({
      label: label(row),
      value,
      interval: row.interval_percent,
      verdict: row.verdict,
      caption: verdictText(row),
      threshold: row.threshold_percent,
    }));
  const chart: Block = {
    type: "chart",
    title: `Changes with their intervals${changes.length === MAX_CHARTED_CHANGES ? `: the first ${changes.length}` : ""}`,
    chart: { form: "changes", threshold: comparison.threshold_percent, rows: changes },
  };
  const names = (list: Identity[]): Block[] => [
    table(
      ["Benchmark", "Mode"],
      list.map((one) => [labelOf(one), one.mode]),
    ),
  ];
  const runs = Object.entries({ Baseline: comparison.baseline, Candidate: comparison.candidate }).flatMap(
    ([name, run]): Block[] => (describeRun(run) ? [{ type: "text", text: `${name}: ${describeRun(run)}` }] : []),
  );
  const verdicts = rows.map(({ verdict }) => verdict);
  const titles = ["Benchmark", ">Baseline", ">Candidate", "Unit", ">Change", ">Interval", "Verdict"];
  return {
    title: sides.names ? `${sides.names[1]} against ${sides.names[0]}` : "Candidate against baseline",
    blocks: [
      { type: "text", text: headline(comparison) },
      ...warnings.map(({ message }): Block => ({ type: "note", level: "warning", text: message })),
      ...(changes.length > 0 ? [chart] : []),
      ...(cells.length > 0 ? [table(titles, cells, verdicts)] : []),
      ...[...reasons].map(([text, number]): Block => ({ type: "note", level: "info", text: `[${number}] ${text}` })),
      ...explanationBlocks(comparison),
      ...section("Added", names(added)),
      ...section("Removed", names(removed)),
      ...section("Measured on", runs),
      ...section("Every fork and iteration", evidenceCharts(rows, label, sides)),
    ],
  };
}
