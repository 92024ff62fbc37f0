// Measures sides against the first of them, in turns, until the judge has a verdict on each or the budget is spent.
import type { ComparisonRow } from "../../engine/formats/comparison.ts";
import { parseDurationMs } from "../../engine/formats/quantity.ts";
import type { Result } from "../../engine/formats/report.ts";
import { measure } from "../../engine/harness/measure.ts";
import { PairedSchedule } from "../../engine/harness/paired_schedule.ts";
import { resultOf } from "../../engine/harness/result.ts";
import type { Run } from "../../engine/harness/run.ts";
import type { Side } from "../../engine/harness/side.ts";
import { compareReports } from "../../reports/compare/compare_reports.ts";
import { judgedMetrics } from "../../reports/compare/metrics.ts";
import { reportFrom } from "../../reports/read/foreign.ts";
import { option } from "./arguments.ts";

export const budgetFlag = option(
  "The most time for one benchmark (default 30s; 120s for a pipeline)",
  "TIME",
  parseDurationMs,
);

export interface PairedOptions {
  thresholdPercent: number;
  budgetMs?: number;
  /** How many comparisons are judged together, this one included. */
  family?: number;
  /** Goes on until each main interval is no wider than this, in percent, also when the verdict is clear. */
  widthPercent?: number;
  signal: AbortSignal;
}

export interface Paired {
  runs: Run[];
  results: Result[];
  /** For each side but the first, its rows against the first, the main metric's first. */
  rows: ComparisonRow[][];
  elapsedMs: number;
}

function rowsAgainstFirst(
  [first, ...others]: Result[],
  { thresholdPercent, family = 1 }: PairedOptions,
): ComparisonRow[][] {
  const blank = reportFrom([], "");
  const metrics = [...judgedMetrics(first).keys()];
  return others.map((other) => {
    const candidate = { ...other, benchmark: first.benchmark, params: first.params };
    const options = { thresholdPercent, paired: true, rowsJudged: family * others.length * metrics.length };
    const { results } = compareReports({ ...blank, results: [first] }, { ...blank, results: [candidate] }, options);
    const named = results.map((row) => ({ ...row, benchmark: other.benchmark, params: other.params }));
    return named.sort((a, b) => metrics.indexOf(a.metric) - metrics.indexOf(b.metric));
  });
}

function isSettled(rows: ComparisonRow[], widthPercent: number | undefined): boolean {
  const [main] = rows;
  if (widthPercent !== undefined && main.ratio !== null) {
    const [low, high] = main.interval_percent ?? [0, Number.POSITIVE_INFINITY];
    return (high - low) / main.ratio <= widthPercent;
  }
  // Once the gate is sure to fail, no other metric can change that.
  return (
    main.verdict !== "inconclusive" &&
    (rows.some(({ verdict }) => verdict === "worse") || rows.every(({ verdict }) => verdict !== "inconclusive"))
  );
}

export async function measurePaired(sides: Side[], options: PairedOptions): Promise<Paired> {
  const fromMs = performance.now();
  const resultsOf = (runs: Run[]): Result[] => runs.map((run) => resultOf(run, schedule.threaded));
  const schedule: PairedSchedule = new PairedSchedule({
    ...options,
    isSettled: (runs) =>
      rowsAgainstFirst(resultsOf(runs), options).every((rows) => isSettled(rows, options.widthPercent)),
  });
  const runs = await measure(sides, schedule.next, options.signal);
  const results = resultsOf(runs);
  return { runs, results, rows: rowsAgainstFirst(results, options), elapsedMs: performance.now() - fromMs };
}
