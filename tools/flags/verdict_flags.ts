// The flags and the exit code of every tool that gives verdicts.

import { formatCount } from "../../engine/base/count.ts";
import { InputError } from "../../engine/base/errors.ts";
import { oneOf } from "../../engine/base/quantity.ts";
import type { Comparison } from "../../engine/formats/comparison.ts";
import { outcomeOf, withGateDoubts } from "../../reports/judge/gate.ts";
import { option, regex } from "../cli/arguments.ts";
import type { Outcome } from "../cli/exit_code.ts";
import { progress } from "../cli/progress.ts";

const readCondition = oneOf("regression", "inconclusive", "missing", "never");
type Condition = ReturnType<typeof readCondition>;

function readConditions(text: string, label: string): Condition[] {
  const conditions = text.split(",").map((word) => readCondition(word.trim(), label));
  if (conditions.includes("never") && conditions.length > 1) {
    throw new InputError(`${label} cannot have never in a list, as in "${text}". Give it alone, or leave it out.`);
  }
  return conditions;
}

export const betterFlag = option(
  "Which way the values of a CSV or a custom JSON are better",
  "higher|lower",
  oneOf("higher", "lower"),
);

export const verdictFlags = {
  failOn: option(
    "Exit with 1 on regression (worse or failed); also on inconclusive, missing or both, as a list; or never",
    "WHEN,...",
    readConditions,
    "regression",
  ),
  allow: option("Accept a slowdown of these benchmarks; it is still shown", "REGEX", regex),
};

/** The comparison with its last doubts, and what it means for the exit code. */
export function gated(
  judged: Comparison,
  { failOn, accept }: { failOn: Condition[]; accept: string[] },
): { comparison: Comparison; outcome: Outcome } {
  const never = failOn.includes("never");
  // Where a proven slowdown passes, so does one that is only not ruled out.
  const comparison = withGateDoubts(judged, never ? [...accept, "undecided"] : accept);
  const { results, removed, warnings: doubts } = comparison;
  const failing = never ? [] : ["failed", "worse", ...failOn.filter((one) => one === "inconclusive")];
  const hasFailing = results.some(({ verdict, allowed }) => !allowed && failing.includes(verdict));
  const lacks = removed.length > 0 && failOn.includes("missing");
  if (lacks) progress(`The candidate lacks ${formatCount(removed.length, "benchmark")} of the baseline's.`);
  const failed = hasFailing || lacks;
  return { comparison: { ...comparison, outcome: outcomeOf(comparison, failed) }, outcome: { failed, doubts } };
}
