// A capacity is a bracket and has no samples. Its ends give the interval, and the judge's rules give the verdict.

import * as v from "valibot";
import { doubt } from "../../engine/base/doubt.ts";
import type { Bracket, Capacity } from "../../engine/formats/capacity.ts";
import type { Comparison } from "../../engine/formats/comparison.ts";
import { keyOf, type Report, reportSchema } from "../../engine/formats/report.ts";
import type { Ends } from "../../engine/stats/evidence.ts";
import { type CompareOptions, compareMatches, matchesOf } from "./compare_reports.ts";
import { withGateDoubts } from "./gate.ts";
import type { Match } from "./judge.ts";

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

function endsOf(capacity: Capacity, key: string): Ends | undefined {
  const bracket = bracketsOf(capacity).find(({ params }) => keyOf({ ...IDENTITY, params }) === key);
  const low = bracket?.sustainable_rows_per_second ?? null;
  return bracket && low !== null ? { low, high: bracket.unsustainable_rows_per_second } : undefined;
}

export function compareCapacities(baseline: Capacity, candidate: Capacity, options: CompareOptions): Comparison {
  const before = asReport(baseline);
  const after = asReport(candidate);
  const matches = matchesOf(before, after).map((match): Match => {
    const from = endsOf(baseline, keyOf(match.named));
    const to = endsOf(candidate, keyOf(match.named));
    return from && to ? { ...match, evidence: { kind: "brackets", baseline: from, candidate: to } } : match;
  });
  const comparison = compareMatches(matches, before, after, options);
  if (baseline.p99_limit_ms !== candidate.p99_limit_ms) {
    comparison.warnings.push(doubt("objective_differs", `${baseline.p99_limit_ms} and ${candidate.p99_limit_ms} ms`));
  }
  return withGateDoubts({ ...comparison, method: "capacity", confidence_percent: null }, options.accept);
}
