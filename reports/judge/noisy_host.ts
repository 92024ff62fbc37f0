// A weak verdict rests on one process a side, so it cannot tell a change of the code from one of the host.
import { type Doubt, doubt } from "../../engine/base/doubt.ts";
import type { ComparisonRow } from "../../engine/formats/comparison.ts";
import type { Environment } from "../../engine/formats/report.ts";
import type { Match } from "./judge.ts";
import { environmentWarnings, referenceShift } from "./machines.ts";
import { isTimed } from "./units.ts";

/** The largest factor that is put down to the host. A real change can also move every score, so that counts least. */
const LARGEST_FACTOR = { bothWays: 5, busy: 2, allAlike: 1.5 };
/** The reference loop explains a change when it made this much of it. */
const LOOPS_SHARE = 0.5;
const REMEDY = "run 3 forks or more";

/** The logarithm of how much longer it took. */
function slowdownOf({ ratio, direction }: ComparisonRow): number {
  return Math.log(ratio ?? Number.NaN) * (direction === "higher" ? -1 : 1);
}

function isWithin(row: ComparisonRow, factor: number): boolean {
  return Math.abs(slowdownOf(row)) <= Math.log(factor);
}

function isDoubtful(row: ComparisonRow): boolean {
  return row.weak && isTimed(row.unit);
}

/**
 * Makes the weak verdicts that a noisy host explains inconclusive. `groups` has the rows of each match, and `shift`
 * is their `commonShift`.
 */
export function doubtWeakVerdicts(
  groups: ComparisonRow[][],
  matches: Match[],
  shift: number,
  [baseline, candidate]: Environment[],
): Doubt[] {
  const mains = groups.flatMap(([main]) => main ?? []).filter(isDoubtful);
  const verdicts = new Set(mains.filter((row) => isWithin(row, LARGEST_FACTOR.bothWays)).map(({ verdict }) => verdict));
  const bothWays = verdicts.has("worse") && verdicts.has("better");
  // Another runtime is a cause of its own, and moves the reference loop too.
  const runAlike = environmentWarnings(baseline, candidate).length === 0;
  const allAlike = runAlike && shift !== 0 && (referenceShift(baseline, candidate) ?? shift) === shift;
  const loopRatio = (candidate.reference_loop_ns ?? Number.NaN) / (baseline.reference_loop_ns ?? Number.NaN);

  function signOfNoise(row: ComparisonRow, match: Match): string | null {
    const slower = row.verdict === "worse" ? match.candidate : match.baseline;
    const busy = slower?.warnings.some(({ code }) => code === "busy_host");
    if (bothWays && isWithin(row, LARGEST_FACTOR.bothWays)) return "scores moved both ways";
    if (runAlike && Math.log(loopRatio) / slowdownOf(row) >= LOOPS_SHARE) return "the reference loop moved along";
    if (busy && isWithin(row, LARGEST_FACTOR.busy)) return "the slower side's host was busy";
    return allAlike && isWithin(row, LARGEST_FACTOR.allAlike) ? "nearly every score moved" : null;
  }

  const signs = new Set<string>();
  for (const [at, rows] of groups.entries()) {
    for (const row of rows.filter(isDoubtful)) {
      const sign = signOfNoise(row, matches[at]);
      if (sign === null) continue;
      signs.add(sign);
      const reason = `it reads ${row.verdict}, but ${sign}: ${REMEDY}`;
      Object.assign(row, { verdict: "inconclusive", weak: false, reason });
    }
  }
  return signs.size > 0 ? [doubt("noisy_host", [...signs].join("; "))] : [];
}
