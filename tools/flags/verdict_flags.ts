// The flags and the exit code of every tool that gives verdicts.

import { InputError } from "../../engine/base/errors.ts";
import { oneOf } from "../../engine/base/quantity.ts";
import type { Comparison, ComparisonRow } from "../../engine/formats/comparison.ts";
import { formatCount } from "../../reports/render/numbers.ts";
import { option, regex } from "../cli/arguments.ts";
import { progress } from "../cli/progress.ts";
import { Exit } from "../cli/tool.ts";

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

function refuse(what: string, rows: ComparisonRow[]): number {
  const reasons = [...new Set(rows.map(({ reason }) => reason))].slice(0, 3);
  progress(`${what}: ${reasons.join("; ") || "neither side has a result"}.`);
  return Exit.WrongCall;
}

export function verdictExitCode({ results, removed, method, shard }: Comparison, failOn: Condition[]): number {
  // A suite can have fewer benchmarks than shards.
  if (shard !== undefined && results.length === 0) return Exit.Ok;
  if (removed.length > 0) {
    const lacks = `The candidate lacks ${formatCount(removed.length, "benchmark")} of the baseline's`;
    progress(failOn.includes("missing") ? `${lacks}.` : `${lacks}. To fail on that, give --fail-on missing.`);
    if (failOn.includes("missing")) return Exit.Failed;
  }
  const compared = results.filter(({ verdict }) => verdict !== "incomparable");
  if (compared.length === 0) return refuse("Nothing could be compared", results);
  const failing = failOn.includes("never")
    ? []
    : ["failed", "worse", ...failOn.filter((one) => one === "inconclusive")];
  if (results.some(({ verdict, allowed }) => !allowed && failing.includes(verdict))) return Exit.Failed;
  // With too few pairs for an interval, any slowdown would have passed.
  const blind = compared.every(({ verdict, interval_percent }) => verdict === "inconclusive" && !interval_percent);
  return method === "paired" && blind ? refuse("No benchmark could have had a verdict", compared) : Exit.Ok;
}
