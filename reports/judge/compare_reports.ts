// The one judge: two reports in, a verdict for each metric of each benchmark out.
import { type Comparison, type ComparisonRow, VERDICTS } from "../../engine/formats/comparison.ts";
import {
  labelOf,
  type Metric,
  type Report,
  type Result,
  UNSETTLED,
  type Warning,
} from "../../engine/formats/report.ts";
import { holm } from "../../engine/stats/difference.ts";
import { ALPHA, type Change, changeOf, type Method } from "./change.ts";
import { commonShift, environmentWarnings, hostWarnings, machineMismatch, sameCleanCommit } from "./host.ts";
import { type Identity, isPaced, judgedMetrics, keyOf, thresholdOf } from "./metrics.ts";
import { inUnit } from "./units.ts";
import { sizeOf, verdictOf } from "./verdict.ts";

export const DEFAULT_THRESHOLD_PERCENT = { stored: 5, paired: 2 } as const;

export interface CompareOptions {
  /** The smallest change that matters: 5 for stored results and 2 for paired ones. A benchmark's own comes first. */
  thresholdPercent?: number;
  /** Fork i of each side ran in turns with the other. The comparison may then be made again after every pair. */
  paired?: boolean;
  /** The number of rows in the whole suite, when these reports hold only part of it. */
  rowsJudged?: number;
  /** Benchmarks whose slowdown is intended. */
  allow?: RegExp;
}

/** A row, with its change where there is one to judge. */
interface Draft {
  row: ComparisonRow;
  change?: Change;
  /** The warning of a side that did not settle. */
  unsettled?: Warning;
}

function identityOf({ benchmark, params, mode }: Identity): Identity {
  return { benchmark, params, mode };
}

function blankRow(result: Result, metric: string, { unit, direction }: Metric, threshold: number): ComparisonRow {
  return {
    ...identityOf(result),
    metric,
    unit,
    direction,
    baseline_score: null,
    candidate_score: null,
    ratio: null,
    change_percent: null,
    interval_percent: null,
    threshold_percent: threshold,
    verdict: "incomparable",
    weak: false,
    allowed: false,
    reason: null,
  };
}

function obstacle(baseline: Result | undefined, candidate: Result | undefined): string | null {
  if (candidate?.failure) return [candidate.failure.cause, candidate.failure.location].filter(Boolean).join(" at ");
  if (!baseline) return "added: missing from the baseline";
  if (!candidate) return "removed: missing from the candidate";
  if (baseline.failure) return `the baseline failed: ${baseline.failure.cause}`;
  const profiler = baseline.profiled ?? candidate.profiled;
  if (profiler) return `a profiled run (${profiler}): measure again without the profiler`;
  if (baseline.score === null || candidate.score === null) return "one side has no score: measure it again";
  if (isPaced(baseline) !== isPaced(candidate)) return "only one side is paced: offer both the same rate";
  return null;
}

function draftsOf(
  { baseline, candidate, result }: { baseline?: Result; candidate?: Result; result: Result },
  { method, percent, mismatch }: { method: Method; percent: number; mismatch: string | null },
): Draft[] {
  const threshold = candidate?.threshold_percent ?? baseline?.threshold_percent ?? percent;
  if (baseline?.unaffected && candidate?.unaffected) {
    const reason = "not timed: every file that it loads or reads is the same on both sides";
    return [{ row: { ...blankRow(result, "score", result, threshold), verdict: "equivalent", reason } }];
  }
  const reason = obstacle(baseline, candidate) ?? mismatch;
  if (reason !== null || !baseline || !candidate) {
    const row = blankRow(result, "score", result, threshold);
    row.baseline_score = baseline?.score ?? null;
    row.candidate_score = (candidate && inUnit(candidate, result.unit))?.score ?? null;
    return [{ row: { ...row, verdict: candidate?.failure ? "failed" : "incomparable", reason } }];
  }
  const unsettled = [candidate, baseline].flatMap(({ warnings }) => warnings).find(({ code }) => code === UNSETTLED);
  const theirs = judgedMetrics(candidate);
  return [...judgedMetrics(baseline)].flatMap(([name, before]): Draft[] => {
    const stored = theirs.get(name);
    if (!stored) return [];
    const row = blankRow(result, name, before, thresholdOf(name, before, threshold));
    row.baseline_score = before.score;
    const after = stored.direction === before.direction ? inUnit(stored, before.unit) : null;
    if (!after) {
      const [first, second] = [before, stored].map(({ unit, direction }) => `${unit}, ${direction} is better`);
      return [{ row: { ...row, reason: `the units differ (${first}; ${second})` } }];
    }
    const change = changeOf(before, after, method);
    const [baseline_score, candidate_score] = change.scores;
    const size = sizeOf(unsettled ? { ...change, interval: null } : change, row.direction);
    return [{ row: { ...row, baseline_score, candidate_score, ...size }, change, unsettled }];
  });
}

export function worstFirst(a: ComparisonRow, b: ComparisonRow): number {
  return VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict) || (a.change_percent ?? 0) - (b.change_percent ?? 0);
}

/** The pattern may match the name alone, so that `$` works as in a selector, or the name with its parameters. */
export function isAllowed(row: ComparisonRow, allow: RegExp | undefined): boolean {
  const matches = (name: string): boolean => allow !== undefined && name.search(allow) >= 0;
  return ["worse", "inconclusive"].includes(row.verdict) && [row.benchmark, labelOf(row)].some(matches);
}

export function compareReports(baseline: Report, candidate: Report, options: CompareOptions = {}): Comparison {
  const method = options.paired ? "paired" : "stored";
  const percent = options.thresholdPercent ?? DEFAULT_THRESHOLD_PERCENT[method];
  const mismatch = machineMismatch(baseline.environment, candidate.environment);
  const [before, after] = [baseline, candidate].map(({ results }) => new Map(results.map((one) => [keyOf(one), one])));
  const groups = [...new Map([...after, ...before])].map(([key, result]) =>
    draftsOf({ baseline: before.get(key), candidate: after.get(key), result }, { method, percent, mismatch }),
  );

  const drafts = groups.flat();
  const judged = drafts.flatMap(({ change, ...draft }) => (change ? [{ ...draft, change }] : []));
  const pValues = judged.map(({ change }) => change.p);
  const significant = holm(pValues, ALPHA[method], options.rowsJudged);
  for (const [at, { row, change, unsettled }] of judged.entries()) {
    Object.assign(row, verdictOf(change, row, significant[at], unsettled));
  }

  // Paired sides share their host, so there a shift of everything is the code's.
  const mainChanges = groups.flatMap(([main]) => main?.row.change_percent ?? []);
  const shift = options.paired ? 0 : commonShift(mainChanges, percent);
  if (shift !== 0 && sameCleanCommit(baseline, candidate)) {
    const reason = "the same commit shifted as a whole: measure again on a steady host";
    for (const { row } of judged) Object.assign(row, { verdict: "inconclusive", weak: false, reason });
  }

  return {
    kind: "comparison",
    version: 1,
    method,
    confidence_percent: 100 - 100 * ALPHA[method],
    threshold_percent: percent,
    baseline: { commit: baseline.commit, environment: baseline.environment },
    candidate: { commit: candidate.commit, environment: candidate.environment },
    warnings: [
      ...(options.paired || mismatch ? [] : hostWarnings(shift, baseline, candidate)),
      ...environmentWarnings(baseline.environment, candidate.environment),
    ],
    results: drafts.map(({ row }) => ({ ...row, allowed: isAllowed(row, options.allow) })).sort(worstFirst),
    added: [...after].flatMap(([key, result]) => (before.has(key) ? [] : [identityOf(result)])),
    removed: [...before].flatMap(([key, result]) => (after.has(key) ? [] : [identityOf(result)])),
  };
}

/** Whether the two reports are the sides of live comparisons, whose forks were measured in turns. */
export function werePaired(baseline: Report, candidate: Report): boolean {
  const pairings = new Map(baseline.results.map((result) => [keyOf(result), result.pairing]));
  const shared = candidate.results.filter((result) => pairings.has(keyOf(result)));
  return (
    shared.length > 0 && shared.every((result) => result.pairing && result.pairing === pairings.get(keyOf(result)))
  );
}
