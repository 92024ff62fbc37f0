// The flags and the exit code of every tool that gives verdicts.
import type { Comparison } from "../../engine/formats/comparison.ts";
import { oneOf, parsePercent } from "../../engine/formats/quantity.ts";
import { DEFAULT_THRESHOLD_PERCENT } from "../../reports/compare/compare_reports.ts";
import { option, regex } from "./arguments.ts";
import { Exit, progress } from "./tool.ts";

const FAILING = { regression: ["failed", "worse"], inconclusive: ["failed", "worse", "inconclusive"], never: [""] };

export function verdictFlags(method: "stored" | "paired") {
  const percent = String(DEFAULT_THRESHOLD_PERCENT[method]);
  const levels = oneOf("regression", "inconclusive", "never");
  return {
    threshold: option("The smallest change that matters, in percent", "PERCENT", parsePercent, percent),
    failOn: option("Exit with 1 on: regression (worse or failed), inconclusive or never", "WHEN", levels, "regression"),
    allow: option("Accept a slowdown of these benchmarks; it is still shown", "REGEX", regex),
  };
}

export function verdictExitCode({ results }: Comparison, failOn: keyof typeof FAILING): number {
  if (results.every(({ verdict }) => verdict === "incomparable")) {
    const reasons = [...new Set(results.map(({ reason }) => reason))].slice(0, 3);
    progress(`Nothing could be compared: ${reasons.join("; ") || "neither side has a result"}.`);
    return Exit.WrongCall;
  }
  return results.some(({ verdict, allowed }) => !allowed && FAILING[failOn].includes(verdict)) ? Exit.Failed : Exit.Ok;
}
