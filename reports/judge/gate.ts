// Which rows of a comparison do not pass, although none of them is proven worse.

import { about, accepting, type Doubt, doubt, isVoiding } from "../../engine/base/doubt.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import type { Comparison, ComparisonRow } from "../../engine/formats/comparison.ts";
import { isForeign, keyOf, labelOf } from "../../engine/formats/report.ts";
import { rulesOutLargeSlowdown } from "../../engine/stats/stopping_rule.ts";
import { GROSS_FACTOR } from "../../engine/stats/thresholds.ts";
import { formatNames } from "../render/numbers.ts";
import { doubtsOfMatch, type Match } from "./judge.ts";
import { isTimed } from "./units.ts";

const MOST_REASONS = 3;

function nameOf(row: ComparisonRow): string {
  return row.metric === "score" ? labelOf(row) : `${labelOf(row)}: ${row.metric}`;
}

/** How many times worse the candidate reads. */
function worseningOf({ baseline_score: before, candidate_score: after, ratio, direction }: ComparisonRow): number {
  const rise = ratio ?? (before === after ? 1 : Number(after) / Number(before));
  return direction === "higher" ? 1 / rise : rise;
}

function hasVerdict({ verdict }: ComparisonRow): boolean {
  return verdict !== "inconclusive" && verdict !== "incomparable";
}

/** One row that shows something proves that any could. Counts prove nothing about times. */
function showsAnything(stored: ComparisonRow[]): boolean {
  const timed = stored.filter(({ unit }) => isTimed(unit));
  return (timed.length > 0 ? timed : stored).some((row) => hasVerdict(row) || rulesOutLargeSlowdown(row));
}

function mayHideSlowdown(row: ComparisonRow, isLive: boolean): boolean {
  if (row.put_down_to_host) return true;
  if (isLive && row.metric === "score") return !rulesOutLargeSlowdown(row);
  const isWithinThreshold = row.change_percent !== null && -row.change_percent < row.threshold_percent;
  return worseningOf(row) >= GROSS_FACTOR && !isWithinThreshold;
}

function undecidedIn({ results, method }: Comparison): ComparisonRow[] {
  const isLive = method === "paired";
  const groups = isLive ? [...groupBy(results, keyOf).values()] : [results];
  return groups.flatMap((rows) => {
    // A paced pipeline has no score to hold to a limit.
    const isBlind = isLive ? !rows.some((row) => row.metric === "score" || hasVerdict(row)) : !showsAnything(rows);
    const open = rows.filter(({ verdict, allowed }) => verdict === "inconclusive" && !allowed);
    return open.filter((row) => isBlind || mayHideSlowdown(row, isLive));
  });
}

function nothingCompared({ results, shard }: Comparison): Doubt[] {
  // A shard may hold no benchmark, or only new ones.
  if (shard !== undefined || results.some(({ verdict }) => verdict !== "incomparable")) return [];
  const reasons = [...new Set(results.map(({ reason }) => reason))].slice(0, MOST_REASONS);
  return [doubt("nothing_compared", reasons.join("; ") || "neither side has a result")];
}

/** Sets the doubts that follow from the rows as a whole. It is called again when shards are joined or rows allowed. */
export function withGateDoubts(comparison: Comparison, accept: string[] = []): Comparison {
  const undecided = undecidedIn(comparison).map(nameOf);
  const doubts = comparison.warnings.filter(({ code }) => code !== "undecided" && code !== "nothing_compared");
  if (undecided.length > 0) doubts.push(doubt("undecided", formatNames(undecided)));
  if (!accepting(doubts, accept).some(isVoiding)) doubts.push(...nothingCompared(comparison));
  return { ...comparison, warnings: accepting(doubts, accept) };
}

/** A further metric whose direction is not known passes while it has not moved far either way. */
function isUncompared(row: ComparisonRow, at: number): boolean {
  if (row.verdict !== "incomparable") return false;
  return at === 0 || !(Math.abs(Math.log(worseningOf(row))) < Math.log(GROSS_FACTOR));
}

/** The doubts of single benchmarks, each said once. `groups` has the rows of each match. */
export function doubtsOfMatches(matches: Match[], groups: ComparisonRow[][], accept: string[] = []): Doubt[] {
  const found: { label: string; one: Doubt }[] = [];
  const uncompared: string[] = [];
  const missing: string[] = [];
  const hasAdded = matches.some(({ baseline }) => baseline === undefined);
  for (const [at, match] of matches.entries()) {
    const { baseline, candidate } = match;
    const label = labelOf(match.named);
    const own = doubtsOfMatch(match, groups[at][0], accept);
    found.push(...own.map((one) => ({ label, one })));
    if (baseline === undefined || own.some(isVoiding)) continue;
    if (candidate !== undefined) uncompared.push(...groups[at].filter(isUncompared).map(nameOf));
    // A file or a package that failed in the baseline may have held those that look new.
    else if (baseline.failure && hasAdded) uncompared.push(label);
    else if (!baseline.failure && isForeign(baseline)) missing.push(label);
  }
  const alike = [...groupBy(found, ({ one }) => one.message).values()];
  return [
    ...alike.map((cases) => about(formatNames([...new Set(cases.map(({ label }) => label))]), cases[0].one)),
    ...(uncompared.length > 0 ? [doubt("not_compared", formatNames(uncompared))] : []),
    ...(missing.length > 0 ? [doubt("missing_results", formatNames(missing))] : []),
  ];
}

/** A proven failure comes before a doubt. By default, a row fails when it is worse or did not run. */
export function outcomeOf(
  { results, warnings }: Comparison,
  hasFailed = results.some(({ verdict, allowed }) => !allowed && (verdict === "failed" || verdict === "worse")),
): NonNullable<Comparison["outcome"]> {
  if (hasFailed) return "failed";
  return warnings.some(isVoiding) ? "could_not_tell" : "passed";
}
