#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { InputError } from "../engine/base/errors.ts";
import { parsePercent } from "../engine/base/quantity.ts";
import type { Comparison } from "../engine/formats/comparison.ts";
import { thresholdFor } from "../engine/harness/define/select.ts";
import { type ComparisonSides, comparisonDocument } from "../reports/documents/comparison_document.ts";
import { compareCapacities } from "../reports/judge/compare_capacities.ts";
import { type CompareOptions, compareReports, isAllowed, werePaired } from "../reports/judge/compare_reports.ts";
import { combined, type ResultFile, readFilesAt } from "../reports/read/read_report.ts";
import { option, positional, positionals } from "./cli/arguments.ts";
import { projectThresholds } from "./cli/project_settings.ts";
import { outputFlags, show } from "./cli/show.ts";
import { defineTool } from "./cli/tool.ts";
import { betterFlag, gated, verdictFlags } from "./flags/verdict_flags.ts";

type Judged = ComparisonSides & { comparison: Comparison };

function joined(paths: string[], files: ResultFile[][], { thresholdPercent, allow }: CompareOptions): Judged {
  const comparison = combined(files.flat()) as Comparison;
  if (thresholdPercent !== undefined && thresholdPercent !== comparison.threshold_percent) {
    throw new InputError(
      `Cannot use --threshold: ${paths[0]} is already judged, at ${comparison.threshold_percent}%. Give the flag to compare.`,
    );
  }
  for (const row of comparison.results) row.allowed ||= isAllowed(row, allow);
  return { comparison };
}

function judged(paths: string[], files: ResultFile[][], options: CompareOptions): Judged {
  if (paths.length !== 2) {
    throw new InputError(`Give one baseline and one candidate, not ${paths.join(", ")}. save_result merges several.`);
  }
  const names: ComparisonSides["names"] = [paths[0], paths[1]];
  const [baseline, candidate] = files.map(combined);
  if (baseline.kind === "capacity" && candidate.kind === "capacity") {
    return { names, comparison: compareCapacities(baseline, candidate, options) };
  }
  if (baseline.kind === "report" && candidate.kind === "report") {
    const thresholds = projectThresholds();
    for (const result of candidate.results)
      result.threshold_percent = thresholdFor(result.benchmark, thresholds) ?? result.threshold_percent;
    const comparison = compareReports(baseline, candidate, { ...options, paired: werePaired(baseline, candidate) });
    return { names, baseline, candidate, comparison };
  }
  throw new InputError(
    `Cannot compare the ${baseline.kind} ${paths[0]} with the ${candidate.kind} ${paths[1]}. Give two of a kind.`,
  );
}

/** Judges two stored results, or joins the shards of a comparison. Exits with 1 when the candidate is worse. */
export default defineTool(import.meta, {
  description:
    "Judge two stored results: reports, run folders, capacities, or files of JMH, Go, hyperfine, vitest or any other tool",
  examples: [
    "weir regression_report before.json after.json --markdown verdict.md",
    "weir regression_report shard-1 shard-2 shard-3",
  ],
  args: {
    baseline: positional("The earlier result, or the first shard of a comparison"),
    candidate: positionals("The result to judge, or the other shards", false),
    threshold: option("The smallest change that matters (default 5; 2 for compare's sides)", "PERCENT", parsePercent),
    better: betterFlag,
    ...verdictFlags,
    ...outputFlags,
  },
  async run(args) {
    const paths = [args.baseline, ...args.candidate];
    const options = { thresholdPercent: args.threshold, allow: args.allow, accept: args.accept };
    const files: ResultFile[][] = [];
    for (const path of paths) files.push(await readFilesAt(path, args.better));
    const areShards = files[0][0].content.kind === "comparison";
    const { comparison: ungated, ...sides } = areShards ? joined(paths, files, options) : judged(paths, files, options);
    const { comparison, outcome } = gated(ungated, args);
    await show(comparisonDocument(comparison, sides), args, comparison);
    return outcome;
  },
});
