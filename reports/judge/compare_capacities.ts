// A capacity is a bracket and has no samples. Its ends give the interval, and the judge's rules give the verdict.
import * as v from "valibot";
import type { Bracket, Capacity } from "../../engine/formats/capacity.ts";
import type { Comparison, ComparisonRow } from "../../engine/formats/comparison.ts";
import { type Report, reportSchema } from "../../engine/formats/report.ts";
import type { Change } from "./change.ts";
import { type CompareOptions, compareReports, isAllowed, worstFirst } from "./compare_reports.ts";
import { keyOf } from "./metrics.ts";
import { sizeOf, verdictOf } from "./verdict.ts";

const IDENTITY = { benchmark: "capacity", mode: "thrpt" };

function bracketsOf(capacity: Capacity): Bracket[] {
  return capacity.brackets.length > 0 ? capacity.brackets : [{ ...capacity, params: {}, failure: null }];
}

function asReport(capacity: Capacity): Report {
  const results = bracketsOf(capacity).map(({ params, failure, sustainable_rows_per_second: score }) => {
    const cause = failure ?? (score === null ? "no rate was sustainable" : null);
    return { ...IDENTITY, params, unit: "rows/s", direction: "higher", score, forks: [], failure: cause && { cause } };
  });
  const { commit, environment } = capacity;
  return v.parse(reportSchema, { kind: "report", version: 1, commit, environment: environment ?? {}, results });
}

function judge(row: ComparisonRow, before: Bracket, after: Bracket): ComparisonRow {
  const low = (row.candidate_score ?? 0) / (before.unsustainable_rows_per_second ?? Number.POSITIVE_INFINITY);
  const high = (after.unsustainable_rows_per_second ?? Number.POSITIVE_INFINITY) / (row.baseline_score ?? 0);
  const closed = low > 0 && Number.isFinite(high);
  const ratio = row.ratio ?? 1;
  const change: Change = {
    basis: "forks",
    count: 1,
    scores: [row.baseline_score, row.candidate_score],
    ratio,
    interval: closed ? [low, high] : null,
    sign: Math.sign(ratio - 1),
    p: 1,
  };
  const sized = { ...row, ...sizeOf(change, "higher") };
  const judged = verdictOf(change, sized, low >= 1 || high <= 1);
  const reason = closed
    ? "the brackets are too wide to tell: search with a smaller --precision"
    : "a bracket has no upper end: the driver or --max-rate was the limit";
  return { ...sized, ...judged, reason: judged.verdict === "inconclusive" ? reason : null };
}

export function compareCapacities(baseline: Capacity, candidate: Capacity, options: CompareOptions): Comparison {
  const comparison = compareReports(asReport(baseline), asReport(candidate), options);
  const results = comparison.results.map((row) => {
    const [before, after] = [baseline, candidate].map((side) =>
      bracketsOf(side).find(({ params }) => keyOf({ ...IDENTITY, params }) === keyOf(row)),
    );
    const judged = before && after && row.ratio !== null ? judge(row, before, after) : row;
    return { ...judged, allowed: isAllowed(judged, options.allow) };
  });
  if (baseline.p99_limit_ms !== candidate.p99_limit_ms) {
    const message = `The latency objectives differ (${baseline.p99_limit_ms} and ${candidate.p99_limit_ms} ms). Give both the same --p99.`;
    comparison.warnings.push({ code: "objective_differs", message });
  }
  return { ...comparison, method: "capacity", confidence_percent: null, results: results.sort(worstFirst) };
}
