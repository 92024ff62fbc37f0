#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"
import { InputError } from "../engine/formats/input_error.ts";
import { compareCapacities } from "../reports/compare/compare_capacities.ts";
import { compareReports } from "../reports/compare/compare_reports.ts";
import { comparisonDocument } from "../reports/compare/comparison_document.ts";
import { readResults } from "../reports/read/read_report.ts";
import { positional } from "./lib/arguments.ts";
import { outputFlags, show } from "./lib/show.ts";
import { defineTool } from "./lib/tool.ts";
import { verdictExitCode, verdictFlags } from "./lib/verdict_flags.ts";

/** Judges two stored results. Exits with 1 when the second is worse. */
export default defineTool(import.meta, {
  description: "Judge two stored results: reports, run folders, capacities, or files of JMH, Go, hyperfine or vitest",
  examples: ["weir regression_report before.json after.json --markdown verdict.md"],
  args: {
    baseline: positional("The earlier result"),
    candidate: positional("The result to judge"),
    ...verdictFlags("stored"),
    ...outputFlags,
  },
  async run(args) {
    const [baseline, candidate] = [await readResults(args.baseline), await readResults(args.candidate)];
    const options = { thresholdPercent: args.threshold, allow: args.allow };
    const reports = baseline.kind === "report" && candidate.kind === "report" ? { baseline, candidate } : undefined;
    const comparison =
      baseline.kind === "capacity" && candidate.kind === "capacity"
        ? compareCapacities(baseline, candidate, options)
        : reports && compareReports(reports.baseline, reports.candidate, options);
    if (!comparison) {
      throw new InputError(
        `Cannot compare the ${baseline.kind} ${args.baseline} with the ${candidate.kind} ${args.candidate}. Give two of a kind.`,
      );
    }
    await show(
      comparisonDocument(comparison, { ...reports, names: [args.baseline, args.candidate] }),
      args,
      comparison,
    );
    return verdictExitCode(comparison, args.failOn);
  },
});
