#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { withoutRepeats } from "../engine/base/doubt.ts";
import { parseDurationMs, parsePercent } from "../engine/base/quantity.ts";
import { parseShard } from "../engine/formats/shard.ts";
import { DEFAULT_THRESHOLD_PERCENT } from "../engine/stats/thresholds.ts";
import { comparisonDocument } from "../reports/documents/comparison_document.ts";
import { compareReports } from "../reports/judge/compare_reports.ts";
import { option, optionalPositional, positional, regex, repeated, text, toggle } from "./cli/arguments.ts";
import { endBar } from "./cli/progress.ts";
import { callerOf, createRunFolder, endRun, outputFolder, SUMMARIES } from "./cli/run_folder.ts";
import { outputFlags } from "./cli/show.ts";
import { defineTool } from "./cli/tool.ts";
import { comparedServiceFlags, comparedServiceOf } from "./flags/compare_service_flags.ts";
import {
  budgetFlag,
  commandFlags,
  commandsOf,
  fileFlag,
  jobsFlag,
  selectionOf,
  sideFlags,
} from "./flags/harness_flags.ts";
import { gated, verdictFlags } from "./flags/verdict_flags.ts";
import { compareRevisions } from "./gate/compare_revisions.ts";
import { explainRegressions } from "./gate/explain.ts";
import { reproduceCommand } from "./gate/reproduce.ts";
import { explainService } from "./gate/service/explain_service.ts";
import { prepare } from "./gate/sides/prepare.ts";
import { resolveRevisions } from "./gate/sides/revision.ts";
import { twinsOf } from "./gate/sides/twins.ts";

const { paired: THRESHOLD, service: SERVICE_THRESHOLD } = DEFAULT_THRESHOLD_PERCENT;

/** Measures two revisions in turns. Exits with 1 when the candidate is worse. */
export default defineTool(import.meta, {
  description: "Measure two revisions against each other, live",
  examples: [
    "weir compare main",
    'weir compare v1.2.0 HEAD --benchmark Json --setup "npm run build" --explain',
    "weir compare main --total-budget 5m --shard 1/3",
    'weir compare main --exec "go test -bench ." --results -',
    'weir compare main --serve "npm start" --from access.log',
  ],
  measures: true,
  args: {
    base: positional("A git ref or a folder. A branch means its merge base"),
    candidate: optionalPositional("A git ref or a folder (default: the working tree)"),
    benchmark: repeated("Only the benchmarks that match", "REGEX", regex),
    file: fileFlag,
    ...commandFlags,
    ...comparedServiceFlags,
    install: option("Install a ref's dependencies with this command, or none", "COMMAND", text),
    setup: option("Build both sides with this command, in copies", "COMMAND", text),
    budget: budgetFlag,
    totalBudget: option(
      "The time for the whole suite, spent on what is undecided and looks worst",
      "TIME",
      parseDurationMs,
    ),
    jobs: jobsFlag,
    shard: option("Run one part of the suite, such as 1/3; regression_report joins the parts", "I/N", parseShard),
    affected: toggle("Time only the benchmarks that the change can reach (default; --no-affected times all)", true),
    explain: toggle("Profile each regression, and rank functions by the time that they gained"),
    threshold: option(
      `The smallest change that matters, in percent (default ${THRESHOLD}; ${SERVICE_THRESHOLD} with --serve)`,
      "PERCENT",
      parsePercent,
    ),
    ...verdictFlags,
    ...sideFlags,
    output: outputFolder,
    ...outputFlags,
  },
  async run(args, signal) {
    const service = await comparedServiceOf(args);
    const thresholdPercent = args.threshold ?? (service ? SERVICE_THRESHOLD : THRESHOLD);
    const { jobs, shard, affected, allow, accept, failOn, install, setup } = args;
    const caller = callerOf(signal);
    const selection = { ...selectionOf(args), include: args.benchmark };
    const wanted = { files: args.file, selection, commands: { ...commandsOf(args), service } };
    const originals = resolveRevisions(args.base, args.candidate);
    const prepared = await prepare(originals, wanted, { install, setup }, caller);
    const suite = await twinsOf(prepared, originals[1], wanted, failOn.includes("missing"), caller);

    const folder = await createRunFolder("compare", args.output);
    const terms = {
      thresholdPercent,
      budgetMs: args.budget,
      totalBudgetMs: args.totalBudget,
      jobs,
      shard,
      affected,
      accept,
      failsFast: allow === undefined,
    };
    const { baseline, candidate, pairings, rowsJudged, listing } = await compareRevisions(
      { originals, prepared, suite, wanted },
      terms,
      folder,
      caller,
    );
    endBar();

    const judged = compareReports(baseline, candidate, { paired: true, thresholdPercent, rowsJudged, allow, accept });
    const warnings = withoutRepeats([...judged.warnings, ...candidate.warnings]);
    const { comparison, outcome } = gated({ ...judged, ...listing, shard, warnings }, { failOn, accept });
    comparison.reproduce = reproduceCommand(comparison, originals, wanted, { install, setup });
    if (args.explain) comparison.explanations = await explainRegressions(comparison, pairings, prepared.copies, caller);
    if (args.explain && service && outcome.failed)
      comparison.round_trips = await explainService(service, pairings, caller);
    const document = comparisonDocument(comparison, {
      baseline,
      candidate,
      names: [originals[0].name, originals[1].name],
    });
    await endRun({ folder, kept: { json: "comparison.json", ...SUMMARIES }, document, data: comparison }, args);
    return outcome;
  },
});
