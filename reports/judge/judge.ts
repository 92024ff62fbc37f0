// The one judge: results in twos go in, and a row with a verdict for each metric comes out.

import { accepting, type Doubt, findDoubt, isVoiding } from "../../engine/base/doubt.ts";
import type { ComparisonRow } from "../../engine/formats/comparison.ts";
import { type Identity, isForeign, type Metric, type Result, unsettledIn } from "../../engine/formats/report.ts";
import { type Change, changeIn, clearAmong, type Evidence, unpairedKind } from "../../engine/stats/evidence.ts";
import { ALPHA, largeSlowdownPercent, WEAK_THRESHOLD_PERCENT } from "../../engine/stats/thresholds.ts";
import { verdictOn } from "../../engine/stats/verdict.ts";
import { doubtsOfWork } from "./doubted_work.ts";
import { explainedByHost, type Reading, type Run } from "./host_noise.ts";
import { keptMemoryRows } from "./kept_memory.ts";
import { planMismatch } from "./machines.ts";
import { isPaced, judgedMetrics, showsNoWork, thresholdOf, withoutStrays } from "./metrics.ts";
import { NO_DIRECTION, NO_METRIC, NO_WORK, UNCONFIRMED, whyInconclusive } from "./reasons.ts";
import { floorOf, inUnit, isCounted } from "./units.ts";

/** The same benchmark on two sides, of which one may be missing. */
export interface Match {
  baseline?: Result;
  candidate?: Result;
  /** The one whose name and unit the rows carry. */
  named: Result;
  /** Where the results do not hold the evidence themselves. */
  evidence?: Evidence;
}

export interface Rules {
  method: "stored" | "paired";
  thresholdPercent: number;
  /** The number of rows in the whole suite, when these are only some of them. */
  rowsJudged?: number;
  /** A gate asks only whether the candidate is slower. A race wants both ends of an interval. */
  gate?: boolean;
  /** Why nothing can be compared, if that is so. */
  mismatch?: string | null;
  /** Of runs that were made apart, whose hosts may explain a change. */
  runs?: Run[];
  /** The codes of doubts that are to note only. */
  accept?: string[];
}

/** A row, with its change where there is one to judge. */
interface Draft {
  row: ComparisonRow;
  change?: Change;
  /** The doubt of a side that did not settle. */
  unsettled?: Doubt;
}

export function namesOf({ benchmark, params, mode }: Identity): Identity {
  return { benchmark, params, mode };
}

function blankRow(result: Result, metric: string, { unit, direction }: Metric, threshold: number): ComparisonRow {
  return {
    ...namesOf(result),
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
  if (baseline.failure) return `the baseline failed: ${baseline.failure.cause}`;
  if (!candidate) return "removed: missing from the candidate";
  const profiler = baseline.profiled ?? candidate.profiled;
  if (profiler) return `a profiled run (${profiler}): measure again without the profiler`;
  if (baseline.score === null || candidate.score === null) return "one side has no score: measure it again";
  if (isPaced(baseline) !== isPaced(candidate)) return "only one side is paced: offer both the same rate";
  return planMismatch(baseline, candidate);
}

export function evidenceOf(before: Metric, after: Metric, method: Rules["method"]): Evidence {
  const baseline = { ...before, score: before.score ?? 0 };
  const candidate = { ...after, score: after.score ?? 0 };
  const kind =
    method === "paired" ? "pairs" : unpairedKind(baseline, candidate, before.exact ?? isCounted(before.unit));
  return { kind, baseline, candidate, floor: floorOf(before.unit) };
}

function gainPercent({ direction }: ComparisonRow, ratio: number): number {
  return (direction === "higher" ? ratio - 1 : 1 - ratio) * 100;
}

function withChange(row: ComparisonRow, { scores, ratio, interval }: Change): ComparisonRow {
  const percent = (value: number): number => gainPercent(row, value);
  const ends = interval?.map(percent);
  return {
    ...row,
    baseline_score: scores[0],
    candidate_score: scores[1],
    ratio,
    change_percent: ratio === null ? null : percent(ratio),
    interval_percent: ends ? [Math.min(...ends), Math.max(...ends)] : null,
  };
}

function draftsOf({ baseline, candidate, named, evidence }: Match, rules: Rules): Draft[] {
  const threshold = candidate?.threshold_percent ?? baseline?.threshold_percent ?? rules.thresholdPercent;
  const unjudged = blankRow(named, "score", baseline ?? named, threshold);
  if (baseline?.unaffected && candidate?.unaffected) {
    const reason = "not timed: the change cannot reach it";
    return [{ row: { ...unjudged, verdict: "equivalent", reason, unaffected: true } }];
  }
  const reason = obstacle(baseline, candidate) ?? rules.mismatch ?? null;
  if (reason !== null || !baseline || !candidate) {
    unjudged.baseline_score = baseline?.score ?? null;
    unjudged.candidate_score = (candidate && inUnit(candidate, unjudged.unit))?.score ?? null;
    return [{ row: { ...unjudged, verdict: candidate?.failure ? "failed" : "incomparable", reason } }];
  }
  const unsettled = unsettledIn([candidate, baseline]);
  const theirs = judgedMetrics(candidate);
  const drafts = [...judgedMetrics(baseline)].flatMap(([name, before]): Draft[] => {
    const stored = theirs.get(name);
    const row = blankRow(named, name, before, thresholdOf(name, before, threshold));
    if (!stored)
      return isForeign(candidate) ? [{ row: { ...row, baseline_score: before.score, reason: NO_METRIC } }] : [];
    if (before.direction_unknown || stored.direction_unknown) {
      const candidate_score = inUnit(stored, before.unit)?.score ?? null;
      return [{ row: { ...row, baseline_score: before.score, candidate_score, reason: NO_DIRECTION } }];
    }
    const after = stored.direction === before.direction ? inUnit(stored, before.unit) : null;
    if (!after) {
      const units = [before, stored].map(({ unit, direction }) => `${unit}, ${direction} is better`);
      return [{ row: { ...row, baseline_score: before.score, reason: `the units differ (${units.join("; ")})` } }];
    }
    if (isForeign(candidate) && showsNoWork(before, after))
      return [{ row: { ...row, baseline_score: before.score, candidate_score: after.score, reason: NO_WORK } }];
    const mayHaveStrays = isForeign(baseline) && rules.method === "stored";
    const steady = mayHaveStrays && withoutStrays(after) === after ? withoutStrays(before) : before;
    const change = changeIn(evidence ?? evidenceOf(steady, after, rules.method), ALPHA[rules.method]);
    // Paired sides do the same work, so code that never settles drifts alike in both.
    const shown = unsettled && rules.method === "stored" ? { ...change, interval: null } : change;
    return [{ row: withChange(row, shown), change, unsettled }];
  });
  return [...drafts, ...keptMemoryRows(unjudged, baseline.kept_memory, candidate.kept_memory).map((row) => ({ row }))];
}

function readingOf(
  match: Match,
  { row, unsettled }: Draft,
  change: Change,
  clear: boolean,
  { gate }: Rules,
): Omit<Reading, "isMain"> {
  const isLive = change.support.kind === "pairs";
  // A size that is not for one operation may be a process's memory, which varies.
  const mayVary = change.support.kind === "counts" && !row.unit.includes("/");
  const weak = change.support.kind === "summaries" || mayVary || unsettled !== undefined;
  const weakThreshold = isLive ? largeSlowdownPercent(row.threshold_percent) : WEAK_THRESHOLD_PERCENT;
  // From zero, any clear change is large.
  const fromZero = change.sign * (row.direction === "higher" ? Number.POSITIVE_INFINITY : Number.NEGATIVE_INFINITY);
  const slowEnd = gate && change.passing ? Math.min(...change.passing.map((end) => gainPercent(row, end))) : undefined;
  const word = verdictOn(
    {
      size: row.change_percent ?? fromZero,
      interval: weak && !isLive && !mayVary ? null : row.interval_percent,
      clear,
      slowEnd,
    },
    Math.max(row.threshold_percent, weak && !mayVary ? weakThreshold : 0),
  );
  const slower = word === "worse" ? match.candidate : match.baseline;
  return { row, word, weak, wasBusy: findDoubt(slower?.warnings, "busy_host") !== undefined };
}

/** Why the two results may not show the change. `main` is their first row. */
export function doubtsOfMatch(
  { baseline, candidate }: Match,
  main: ComparisonRow | undefined,
  accept?: string[],
): Doubt[] {
  if (!baseline || !candidate || !main) return [];
  return accepting(doubtsOfWork(baseline, candidate, (main.change_percent ?? 0) >= main.threshold_percent), accept);
}

/** The one place where a row gets its verdict. `ofHost` is why the host could explain it, and `voiding` a doubt of its work. */
function verdictOf(
  { row, change, unsettled }: Draft,
  reading: Reading | undefined,
  ofHost: string | undefined,
  voiding: Doubt | undefined,
): Pick<ComparisonRow, "verdict" | "weak" | "reason" | "put_down_to_host"> {
  const word = reading?.word ?? row.verdict;
  if (ofHost !== undefined)
    return {
      verdict: "inconclusive",
      weak: false,
      reason: ofHost,
      ...(word === "worse" && { put_down_to_host: true }),
    };
  // A doubt takes away each word that would pass, and the blame for a file that no side could have.
  const isWithheld =
    ["equivalent", "not_slower", "better"].includes(word) || (word === "failed" && voiding?.code === "not_built");
  if (voiding && isWithheld)
    return {
      verdict: "incomparable",
      weak: false,
      reason: `withheld for ${voiding.code}${word === "failed" ? `: ${row.reason}` : ""}`,
    };
  if (!reading || !change) return row;
  if (word === "inconclusive")
    return { verdict: word, weak: false, reason: unsettled?.message ?? whyInconclusive(change.support, row) };
  return { verdict: word, weak: reading.weak, reason: reading.weak ? (unsettled?.message ?? UNCONFIRMED) : null };
}

/**
 * The rows of each match, the main metric's first, and the doubts of the hosts.
 * The chance of any false alarm is shared among all the rows.
 */
export function judge(matches: Match[], rules: Rules): { groups: ComparisonRow[][]; doubts: Doubt[] } {
  const drafts = matches.map((match) => draftsOf(match, rules));
  const changes = drafts.flat().flatMap(({ change }) => change ?? []);
  const clear = clearAmong(changes, ALPHA[rules.method], rules.rowsJudged);
  const readings = new Map<Draft, Reading>();
  for (const [at, ofMatch] of drafts.entries()) {
    for (const draft of ofMatch) {
      const { change } = draft;
      if (change)
        readings.set(draft, {
          ...readingOf(matches[at], draft, change, clear.has(change), rules),
          isMain: draft === ofMatch[0],
        });
    }
  }
  const host = rules.runs && explainedByHost([...readings.values()], rules.runs, rules.thresholdPercent);
  const groups = drafts.map((ofMatch, at) => {
    const voiding = doubtsOfMatch(matches[at], ofMatch[0]?.row, rules.accept).find(isVoiding);
    return ofMatch.map((draft) => {
      const reading = readings.get(draft);
      return { ...draft.row, ...verdictOf(draft, reading, reading && host?.reasons.get(reading), voiding) };
    });
  });
  return { groups, doubts: host?.doubts ?? [] };
}
