// The flags and the exit code of every tool that gives verdicts.

import { oneOf } from "../../engine/base/quantity.ts";
import type { Comparison, ComparisonRow } from "../../engine/formats/comparison.ts";
import { option, regex } from "./arguments.ts";
import { Exit, progress } from "./tool.ts";

const FAILING = { regression: ["failed", "worse"], inconclusive: ["failed", "worse", "inconclusive"], never: [""] };
const LEVELS = oneOf("regression", "inconclusive", "never");

export const verdictFlags = {
  failOn: option("Exit with 1 on: regression (worse or failed), inconclusive or never", "WHEN", LEVELS, "regression"),
  allow: option("Accept a slowdown of these benchmarks; it is still shown", "REGEX", regex),
};

function refuse(what: string, rows: ComparisonRow[]): number {
  const reasons = [...new Set(rows.map(({ reason }) => reason))].slice(0, 3);
  progress(`${what}: ${reasons.join("; ") || "neither side has a result"}.`);
  return Exit.WrongCall;
}

export function verdictExitCode({ results, method, shard }: Comparison, failOn: keyof typeof FAILING): number {
  // A suite can have fewer benchmarks than shards.
  if (shard !== undefined && results.length === 0) return Exit.Ok;
  const compared = results.filter(({ verdict }) => verdict !== "incomparable");
  if (compared.length === 0) return refuse("Nothing could be compared", results);
  if (results.some(({ verdict, allowed }) => !allowed && FAILING[failOn].includes(verdict))) return Exit.Failed;
  // With too few pairs for an interval, any slowdown would have passed.
  const blind = compared.every(({ verdict, interval_percent }) => verdict === "inconclusive" && !interval_percent);
  return method === "paired" && blind ? refuse("No benchmark could have had a verdict", compared) : Exit.Ok;
}
