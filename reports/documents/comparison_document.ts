import { formatCount } from "../../engine/base/count.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import { type Comparison, type ComparisonRow, VERDICTS } from "../../engine/formats/comparison.ts";
import { type Identity, keyOf, labelOf, type Report } from "../../engine/formats/report.ts";
import { NOT_SLOWER } from "../../engine/stats/thresholds.ts";
import { judgedMetrics } from "../judge/metrics.ts";
import { inUnit } from "../judge/units.ts";
import { type Block, type Document, type RowDetail, section, table } from "../render/document.ts";
import { formatChange, formatInterval, formatNames, formatNumber } from "../render/numbers.ts";
import { headlineOf, nextSteps } from "./comparison_headline.ts";
import { doubtNote } from "./doubt_notes.ts";
import { explanationBlocks } from "./profile_document.ts";
import { changeWords, labeller, sizeOf } from "./row_words.ts";
import { describeRun } from "./summary/environment.ts";
import { firstCharts, forksChart, latencyChart } from "./summary/result_charts.ts";

export interface ComparisonSides {
  /** With both reports, the page also shows every fork and iteration. */
  baseline?: Report;
  candidate?: Report;
  /** What the user called them: files or revisions. */
  names?: [baseline: string, candidate: string];
}

const MOST_FUNCTIONS = 40;

function isUnreached({ unaffected, verdict }: ComparisonRow): boolean {
  return unaffected === true && verdict === "equivalent";
}

function verdictText({ verdict, weak, allowed }: ComparisonRow): string {
  return `${verdict}${weak ? " (weak)" : ""}${allowed ? " (allowed)" : ""}`;
}

function countsText(results: ComparisonRow[], names: ComparisonSides["names"]): string {
  const counts = [...VERDICTS, "not timed"].flatMap((word) => {
    const { length } = results.filter((row) => (isUnreached(row) ? "not timed" : row.verdict) === word);
    return length > 0 ? [`${formatNumber(length)} ${word}`] : [];
  });
  return `${names ? `${names[1]} against ${names[0]}` : "Candidate against baseline"}: ${counts.join(", ") || "no results"}.`;
}

/** Those that no benchmark runs come first, since the verdict says nothing of them. */
function changedCodeBlocks({ changed_functions = [], timed_in_doubt = [] }: Comparison): Block[] {
  const none = timed_in_doubt.length > 0 ? "none that Weir could see" : "none: it is not measured";
  const rows = changed_functions
    .toSorted((a, b) => Math.sign(a.benchmarks.length) - Math.sign(b.benchmarks.length))
    .map(({ name, file, benchmarks }) => [name, file, formatNames(benchmarks) || none]);
  const more = rows.length - MOST_FUNCTIONS;
  return section("Changed code", [
    table(["Function", "File", "Benchmarks that run it"], rows.slice(0, MOST_FUNCTIONS)),
    ...(more > 0 ? [{ type: "text", text: `The comparison's JSON has ${formatNumber(more)} more.` } as const] : []),
    ...[...groupBy(timed_in_doubt, ({ reason }) => reason)].map(
      ([reason, alike]): Block => ({
        type: "note",
        level: "info",
        text: `Timed in any case, since ${reason}: ${formatNames(alike.map(({ benchmark }) => benchmark))}.`,
      }),
    ),
  ]);
}

function roundTripBlocks({ round_trips: changes }: Comparison): Block[] {
  if (changes === undefined) return [];
  const texts = changes.map(
    ({ route, remote, line, baseline, candidate }) =>
      `${route} makes ${formatCount(Number(candidate.toFixed(1)), "round trip")} to ${remote} where it made ${Number(baseline.toFixed(1))}, at ${line}.`,
  );
  return section("Round trips", [{ type: "text", text: texts.join("\n") || "None was seen to change." }]);
}

function rulesText({ method, confidence_percent, threshold_percent, results }: Comparison): string {
  const intervals = method === "capacity" ? "Intervals span the brackets" : `${confidence_percent}% intervals`;
  const rules = `${intervals}${method === "paired" ? " from paired forks" : ""}, threshold ${threshold_percent}%`;
  const passing = results.some(({ verdict }) => verdict === "not_slower")
    ? ` not_slower rests on a ${100 - 100 * NOT_SLOWER.alpha}% interval.`
    : "";
  return `${rules}; a positive change is better.${passing}`;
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
  const rows = results.filter((row) => row.verdict === "failed" || !(oneSided.has(keyOf(row)) || row.unaffected));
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
    const [Baseline, Candidate] = [row.baseline_score, row.candidate_score].map((score) => sizeOf(score, row.unit));
    const sizes = { Baseline, Candidate, "In words": value };
    return { verdict, sizes, anchor: label(row), range: value === null ? undefined : { value, interval, threshold } };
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
    title: headlineOf(comparison, label),
    blocks: [
      { type: "text", text: countsText(results, sides.names) },
      ...warnings.map(doubtNote),
      ...(cells.length > 0
        ? [table(titles, cells, details), { type: "text", text: rulesText(comparison) } as const]
        : []),
      ...[...reasons].map(([text, number]): Block => ({ type: "note", level: "info", text: `[${number}] ${text}` })),
      ...changedCodeBlocks(comparison),
      ...explanationBlocks(comparison),
      ...roundTripBlocks(comparison),
      ...section("Added", names(added)),
      ...section("Removed", names(removed)),
      ...section("Measured on", runs),
      ...section("Every fork and iteration", evidenceCharts(rows, label, sides)),
      ...nextSteps(comparison),
    ],
  };
}
