// Two reports in, and a comparison out: their results are matched and judged, and their hosts compared.

import { isVoiding, withoutRepeats } from "../../engine/base/doubt.ts";
import { type Comparison, type ComparisonRow, VERDICTS } from "../../engine/formats/comparison.ts";
import { keyOf, labelOf, type Report, type Result } from "../../engine/formats/report.ts";
import { ALPHA, DEFAULT_THRESHOLD_PERCENT } from "../../engine/stats/thresholds.ts";
import { doubtsOfMatches, withGateDoubts } from "./gate.ts";
import { judge, type Match, namesOf, type Rules } from "./judge.ts";
import { environmentDoubts, machineMismatch } from "./machines.ts";
import { withNamesAligned } from "./name_suffix.ts";

export interface CompareOptions {
  /** The smallest change that matters: 5 for stored results and 2 for paired ones. A benchmark's own comes first. */
  thresholdPercent?: number;
  /** Fork i of each side ran in turns with the other. The comparison may then be made again after every pair. */
  paired?: boolean;
  /** The number of rows in the whole suite, when these reports hold only part of it. */
  rowsJudged?: number;
  /** Benchmarks whose slowdown is intended. */
  allow?: RegExp;
  /** The codes of doubts that are to note only. */
  accept?: string[];
}

export function worstFirst(a: ComparisonRow, b: ComparisonRow): number {
  return VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict) || (a.change_percent ?? 0) - (b.change_percent ?? 0);
}

/** The pattern may match the name alone, so that `$` works as in a selector, or the name with its parameters. */
export function isAllowed(row: ComparisonRow, allow: RegExp | undefined): boolean {
  const matches = (name: string): boolean => allow !== undefined && name.search(allow) >= 0;
  return ["worse", "inconclusive"].includes(row.verdict) && [row.benchmark, labelOf(row)].some(matches);
}

type Side = Comparison["baseline"];

/** A comparison of these rows, in their order, with nothing added, removed or warned of. */
export function comparisonOf(results: ComparisonRow[], baseline: Side, candidate: Side, rules: Rules): Comparison {
  return {
    kind: "comparison",
    version: 1,
    method: rules.method,
    confidence_percent: 100 - 100 * ALPHA[rules.method],
    threshold_percent: rules.thresholdPercent,
    baseline: { commit: baseline.commit, environment: baseline.environment },
    candidate: { commit: candidate.commit, environment: candidate.environment },
    warnings: [],
    results,
    added: [],
    removed: [],
  };
}

/** The failure, among those of whole packages, files and groups, that kept this benchmark from running. */
function stoppedBy(failures: Result[], named: Result): Result | undefined {
  return failures.find(
    ({ stands_for = "", params }) =>
      named.benchmark.startsWith(stands_for) &&
      Object.entries(params).every(([name, value]) => named.params[name] === value),
  );
}

export function matchesOf(baseline: Report, candidate: Report): Match[] {
  const before = new Map(baseline.results.map((result) => [keyOf(result), result]));
  const after = new Map(candidate.results.map((result) => [keyOf(result), result]));
  const failures = candidate.results.filter(({ stands_for }) => stands_for !== undefined);
  const matches = [...new Map([...after, ...before])].map(([key, named]) => ({
    baseline: before.get(key),
    candidate: after.get(key) ?? stoppedBy(failures, named),
    named,
  }));
  // A failure that is shown on the baseline's benchmarks needs no row of its own.
  const shown = new Set(matches.flatMap((match) => (match.baseline ? (match.candidate ?? []) : [])));
  return matches.filter((match) => match.baseline || !shown.has(match.named));
}

export function compareMatches(matches: Match[], baseline: Side, candidate: Side, options: CompareOptions): Comparison {
  const method = options.paired ? "paired" : "stored";
  const thresholdPercent = options.thresholdPercent ?? DEFAULT_THRESHOLD_PERCENT[method];
  const mismatch = machineMismatch(baseline.environment, candidate.environment);
  const runs = options.paired || mismatch ? undefined : [baseline, candidate];
  const rules: Rules = {
    method,
    thresholdPercent,
    gate: true,
    mismatch,
    runs,
    rowsJudged: options.rowsJudged,
    accept: options.accept,
  };
  const { groups, doubts } = judge(matches, rules);
  const results = groups
    .flat()
    .map((row) => ({ ...row, allowed: isAllowed(row, options.allow) }))
    .sort(worstFirst);
  return {
    ...comparisonOf(results, baseline, candidate, rules),
    warnings: [
      ...doubts,
      ...environmentDoubts(baseline.environment, candidate.environment),
      ...doubtsOfMatches(matches, groups, options.accept),
    ],
    added: matches.flatMap((match) =>
      match.baseline || match.named.stands_for !== undefined ? [] : [namesOf(match.named)],
    ),
    // What failed in the baseline may be a file or a package, which has no result once it is mended.
    removed: matches.flatMap((match) => (match.candidate || match.named.failure ? [] : [namesOf(match.named)])),
  };
}

/**
 * Gives a verdict for each metric of each benchmark, worst first.
 *
 * @example
 * ```ts
 * import assert from "node:assert";
 * import { compareReports, readReport } from "weir-bench/reports";
 *
 * const baseline = await readReport("fixtures/stored/report.v1.json");
 * const candidate = await readReport("fixtures/stored/report.v1.json");
 * const { results } = compareReports(baseline, candidate, { thresholdPercent: 3 });
 * assert(results.every(({ verdict }) => verdict !== "worse"));
 * ```
 */
export function compareReports(baseline: Report, candidate: Report, options: CompareOptions = {}): Comparison {
  const [before, after] = withNamesAligned([baseline, candidate]);
  const comparison = compareMatches(matchesOf(before, after), before, after, options);
  const ofRuns = [...after.warnings, ...before.warnings].filter(
    (one) => isVoiding(one) || one.code === "repeated_name",
  );
  comparison.warnings.push(...withoutRepeats(ofRuns));
  return withGateDoubts(comparison, options.accept);
}

/** Whether the two reports are the sides of live comparisons, whose forks were measured in turns. */
export function werePaired(baseline: Report, candidate: Report): boolean {
  const pairings = new Map(baseline.results.map((result) => [keyOf(result), result.pairing]));
  const shared = candidate.results.filter((result) => pairings.has(keyOf(result)));
  return (
    shared.length > 0 && shared.every((result) => result.pairing && result.pairing === pairings.get(keyOf(result)))
  );
}
