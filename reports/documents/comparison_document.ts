import { type Comparison, type ComparisonRow, VERDICTS } from "../../engine/formats/comparison.ts";
import { type Identity, keyOf, labelOf, type Report } from "../../engine/formats/report.ts";
import { worstFirst } from "../judge/compare_reports.ts";
import { judgedMetrics } from "../judge/metrics.ts";
import { inUnit } from "../judge/units.ts";
import { type Block, type Document, type RowDetail, section, table } from "../render/document.ts";
import { formatChange, formatInterval, formatNumber } from "../render/numbers.ts";
import { doubtNote } from "./doubt_notes.ts";
import { explanationBlocks } from "./profile_document.ts";
import { changeWords, labeller } from "./row_words.ts";
import { describeRun } from "./summary/environment.ts";
import { firstCharts, forksChart, latencyChart } from "./summary/result_charts.ts";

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

/** The counts, and then the row that a reader came for. */
function headline({ results, shard }: Comparison, label: (row: ComparisonRow) => string): string {
  const counts = VERDICTS.flatMap((verdict) => {
    const { length } = results.filter((row) => row.verdict === verdict);
    return length > 0 ? [`${formatNumber(length)} ${verdict}`] : [];
  });
  const part = shard ? `Shard ${shard.index} of ${shard.count}: ` : "";
  const worse = results.filter(({ verdict, ratio }) => verdict === "worse" && ratio !== null).sort(worstFirst);
  const worst = worse.length > 0 ? ` Worst: ${label(worse[0])}, ${changeWords(worse[0])}.` : "";
  return `${part}${counts.join(", ") || "No results"}.${worst}`;
}

function rulesText({ method, confidence_percent, threshold_percent }: Comparison): string {
  const intervals = method === "capacity" ? "Intervals span the brackets" : `${confidence_percent}% intervals`;
  const rules = `${intervals}${method === "paired" ? " from paired forks" : ""}, threshold ${threshold_percent}%`;
  return `${rules}; a positive change is better.`;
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
    changeWords(row),
    `${verdictText(row)}${row.reason === null ? "" : ` [${reasons.get(row.reason)}]`}`,
  ]);
  const details = rows.map((row): RowDetail => {
    const { verdict, change_percent: value, interval_percent: interval, threshold_percent: threshold } = row;
    return { verdict, anchor: label(row), range: value === null ? undefined : { value, interval, threshold } };
  });
  const names = (list: Identity[]): Block[] => [
    table(
      ["Benchmark", "Mode"],
      list.map((one) => [labelOf(one), one.mode]),
    ),
  ];
  const runs = Object.entries({ Baseline: comparison.baseline, Candidate: comparison.candidate }).flatMap(
    ([name, run]): Block[] => (describeRun(run) ? [{ type: "text", text: `${name}: ${describeRun(run)}` }] : []),
  );
  const titles = ["Benchmark", ">Baseline", ">Candidate", "Unit", ">Change?", ">Interval", "In words", "Verdict"];
  return {
    title: sides.names ? `${sides.names[1]} against ${sides.names[0]}` : "Candidate against baseline",
    blocks: [
      { type: "text", text: headline(comparison, label) },
      ...warnings.map(doubtNote),
      ...(cells.length > 0 ? [table(titles, cells, details)] : []),
      { type: "text", text: rulesText(comparison) },
      ...[...reasons].map(([text, number]): Block => ({ type: "note", level: "info", text: `[${number}] ${text}` })),
      ...explanationBlocks(comparison),
      ...section("Added", names(added)),
      ...section("Removed", names(removed)),
      ...section("Measured on", runs),
      ...section("Every fork and iteration", evidenceCharts(rows, label, sides)),
    ],
  };
}
