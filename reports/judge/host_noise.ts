// Every rule on whether a difference between stored runs may be the host's and not the code's.
// Paired sides share their host, so none of them applies there.

import { max, median } from "simple-statistics";
import { type Doubt, doubt, findDoubt } from "../../engine/base/doubt.ts";
import type { Comparison, ComparisonRow } from "../../engine/formats/comparison.ts";
import type { Environment, Report } from "../../engine/formats/report.ts";
import { DEFAULT_THRESHOLD_PERCENT, HOST } from "../../engine/stats/thresholds.ts";
import type { Word } from "../../engine/stats/verdict.ts";
import { formatNumber } from "../render/numbers.ts";
import { environmentDoubts } from "./machines.ts";
import { isTimed } from "./units.ts";

export type Run = Comparison["baseline"];

/** What a row's evidence says, before the host is considered. */
export interface Reading {
  row: ComparisonRow;
  word: Word;
  /** It rests on one process a side, so it cannot tell a change of the code from one of the host. */
  weak: boolean;
  isMain: boolean;
  /** Whether the side that reads slower had a busy host. */
  wasBusy: boolean;
}

/** The mark on a run of a history that its host disturbed. */
export const HOST_SHIFT = doubt("host_shift", "This run is marked as a shift of the host, so trend leaves it out.");

export function isHostShift({ warnings }: Pick<Report, "warnings">): boolean {
  return findDoubt(warnings, "host_shift") !== undefined;
}

/** Another runtime or other flags are a cause of their own, and move the reference loop too. */
function ranAlike(baseline: Run, candidate: Run): boolean {
  return environmentDoubts(baseline.environment, candidate.environment).length === 0;
}

/** The same clean commit, run in the same way. */
function nothingChanged(baseline: Run, candidate: Run): boolean {
  const clean = !baseline.environment.dirty && !candidate.environment.dirty;
  return clean && ranAlike(baseline, candidate) && baseline.commit !== null && baseline.commit === candidate.commit;
}

/** The logarithm of how much longer the candidate's host took for the reference loop. NaN when that is not known. */
function loopSlowdown(baseline: Environment, candidate: Environment): number {
  return Math.log((candidate.reference_loop_ns || Number.NaN) / (baseline.reference_loop_ns || Number.NaN));
}

/** 1 when the candidate's host ran the reference loop faster, -1 when slower, 0 when alike; null when not known. */
function referenceShift(baseline: Run, candidate: Run): number | null {
  const slowdown = loopSlowdown(baseline.environment, candidate.environment);
  if (Number.isNaN(slowdown)) return null;
  return Math.abs(slowdown) < HOST.steadyLoop ? 0 : -Math.sign(slowdown);
}

/** 1 when nearly all of these rows changed favourably, -1 when nearly all did not, else 0. */
function commonShift(rows: ComparisonRow[], thresholdPercent: number): number {
  const changes = rows.flatMap(({ change_percent }) => change_percent ?? []);
  if (changes.length < HOST.leastBenchmarks) return 0;
  const typical = median(changes);
  const along = changes.filter((change) => change * Math.sign(typical) >= thresholdPercent / 2);
  const large = Math.abs(typical) >= thresholdPercent;
  return large && along.length >= HOST.nearlyAll * changes.length ? Math.sign(typical) : 0;
}

function shiftDoubts(shift: number, baseline: Run, candidate: Run): Doubt[] {
  const reference = referenceShift(baseline, candidate);
  const times = `${[baseline, candidate].map(({ environment }) => formatNumber(environment.reference_loop_ns)).join(" to ")} ns`;
  if (shift === 0) return reference ? [doubt("reference_shift", times)] : [];
  const loop = `The reference loop ${reference === 0 ? "held steady" : "moved"} (${times})`;
  const sentences = [
    `Nearly every benchmark became ${shift > 0 ? "faster" : "slower"} at once: the host may differ.`,
    reference !== null && `${loop}, which points ${reference === shift ? "to" : "away from"} the host.`,
    nothingChanged(baseline, candidate) && "Both sides are the same clean commit, so the run is inconclusive.",
  ];
  return [doubt("host_shift", sentences.filter(Boolean).join(" "))];
}

/** The logarithm of how much longer it took. */
function slowdownOf({ ratio, direction }: { ratio: number | null; direction: string | null }): number {
  return Math.log(ratio ?? Number.NaN) * (direction === "higher" ? -1 : 1);
}

function signsOfNoise(readings: Reading[], shift: number, baseline: Run, candidate: Run): Map<Reading, string> {
  const { largestFactor, loopsShare, timesTheOpposite } = HOST;
  const isWithin = ({ row }: Reading, factor: number): boolean => Math.abs(slowdownOf(row)) <= Math.log(factor);
  const doubtful = readings.filter(({ weak, word, row }) => weak && word !== "inconclusive" && isTimed(row.unit));
  const moves = doubtful.filter((one) => one.isMain && isWithin(one, largestFactor.bothWays));
  const [largestGain, largestLoss] = [-1, 1].map((sign) => max([0, ...moves.map(({ row }) => sign * slowdownOf(row))]));
  const hasOpposite = ({ row, word }: Reading): boolean =>
    Math.abs(slowdownOf(row)) <= timesTheOpposite * (word === "worse" ? largestGain : largestLoss);
  const alike = ranAlike(baseline, candidate);
  const allAlike = alike && shift !== 0 && (referenceShift(baseline, candidate) ?? shift) === shift;
  const loop = loopSlowdown(baseline.environment, candidate.environment);
  const signs = new Map<Reading, string>();
  for (const one of doubtful) {
    if (hasOpposite(one) && isWithin(one, largestFactor.bothWays)) signs.set(one, "scores moved both ways");
    else if (alike && loop / slowdownOf(one.row) >= loopsShare.verdict)
      signs.set(one, "the reference loop moved along");
    else if (one.wasBusy && isWithin(one, largestFactor.busy)) signs.set(one, "the slower side's host was busy");
    else if (allAlike && isWithin(one, largestFactor.allAlike)) signs.set(one, "nearly every score moved");
  }
  return signs;
}

/** The readings that the host could explain, each with the reason that its row is then inconclusive. */
export function explainedByHost(
  readings: Reading[],
  [baseline, candidate]: Run[],
  thresholdPercent: number,
): { reasons: Map<Reading, string>; doubts: Doubt[] } {
  const shift = commonShift(
    readings.flatMap(({ isMain, row }) => (isMain ? [row] : [])),
    thresholdPercent,
  );
  const doubts = shiftDoubts(shift, baseline, candidate);
  if (shift !== 0 && nothingChanged(baseline, candidate)) {
    const reason = "the same commit shifted as a whole: measure again on a steady host";
    return { reasons: new Map(readings.map((one) => [one, reason])), doubts };
  }
  const signs = [...signsOfNoise(readings, shift, baseline, candidate)];
  if (signs.length > 0) doubts.push(doubt("noisy_host", [...new Set(signs.map(([, sign]) => sign))].join("; ")));
  return {
    reasons: new Map(signs.map(([one, sign]) => [one, `it reads ${one.word}, but ${sign}: run 3 forks or more`])),
    doubts,
  };
}

/** Of a history's newest run: everything moved at once, and the code cannot have done it or the loop moved along. */
export function hostShifted({ results, baseline, candidate }: Comparison): boolean {
  // Bytes and counts stay as they are on a slower host, and would hide that the scores moved.
  const timed = results.filter(({ metric, unit }) => metric === "score" || isTimed(unit));
  const shift = commonShift(timed, DEFAULT_THRESHOLD_PERCENT.stored);
  if (shift === 0 || !ranAlike(baseline, candidate)) return false;
  return nothingChanged(baseline, candidate) || referenceShift(baseline, candidate) === shift;
}

/** Whether the reference loop, which no commit can change, accounts for most of a shift between two levels. */
export function isHostsShift(shift: Parameters<typeof slowdownOf>[0], [before, after]: number[][]): boolean {
  if (!shift.ratio || before.length === 0 || after.length === 0) return false;
  return Math.log(median(after) / median(before)) / slowdownOf(shift) > HOST.loopsShare.shift;
}
