#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { resolve } from "node:path";
import { accepting } from "../engine/base/doubt.ts";
import { InputError } from "../engine/base/errors.ts";
import { joinLoad } from "../engine/load/shards/join.ts";
import { comparisonDocument } from "../reports/documents/comparison_document.ts";
import { sampleDocument } from "../reports/documents/sample_document.ts";
import { summaryDocument } from "../reports/documents/summary/summary_document.ts";
import { HOST_SHIFT } from "../reports/judge/host_noise.ts";
import { asReport, readResults } from "../reports/read/read_report.ts";
import { option, positionals, text, toggle } from "./cli/arguments.ts";
import { progress } from "./cli/progress.ts";
import { outputFlags, show } from "./cli/show.ts";
import { defineTool } from "./cli/tool.ts";
import { betterFlag } from "./flags/verdict_flags.ts";
import { branchInCi, commitTime } from "./history/commit_order.ts";
import { addToHistory } from "./history/history.ts";
import { outcomeOfFeed } from "./load/outcomes.ts";
import { readShards } from "./load/read_shards.ts";

export default defineTool(import.meta, {
  description: "Turn raw results, ours or another tool's, into a report",
  examples: [
    "weir save_result jmh-result.json --json main.report.json",
    "weir save_result results/RUN --history history",
  ],
  args: {
    results: positionals("Reports, run folders, or other tools' results; several are merged, and shards joined"),
    history: option("Add the report to the history in this folder", "DIR", text),
    commit: option("The commit that was measured, where the results do not say", "SHA", text),
    branch: option("Its branch, for a history (default: the one that GitHub Actions or GitLab CI names)", "NAME", text),
    better: betterFlag,
    hostShift: toggle("Mark the run as disturbed by its host, so that trend leaves it out"),
    ...outputFlags,
  },
  async run(args) {
    const overwritten = args.results.find((path) => args.json !== undefined && resolve(path) === resolve(args.json));
    if (overwritten)
      throw new InputError(`Cannot write ${overwritten}: it is also an input. Give --json another name.`);
    const shards = await readShards(args.results);
    if (shards.length > 0) {
      const sample = joinLoad(shards, args.results.join(", "));
      sample.warnings &&= accepting(sample.warnings, args.accept);
      const { target, rates } = shards[0].load;
      await show(sampleDocument(target, sample, rates !== null && rates[0] === rates[1]), args, sample);
      return outcomeOfFeed(sample);
    }
    const read = await readResults(args.results, args.better);
    if (read.kind === "comparison" && args.history === undefined) {
      await show(comparisonDocument(read), args, read);
      return {};
    }
    const report = asReport(read, args.results[0]);
    if (report.results.length === 0)
      throw new InputError(`Cannot save ${args.results.join(", ")}: it has no results. Run the benchmarks again.`);
    report.commit = args.commit ?? report.commit;
    report.created_at ??= new Date().toISOString();
    report.branch = args.branch ?? report.branch ?? (args.history === undefined ? undefined : branchInCi());
    report.committed_at = commitTime(report.commit) ?? (args.commit ? undefined : report.committed_at);
    if (args.hostShift) report.warnings.push(HOST_SHIFT);
    if (args.history !== undefined) progress(`Added ${await addToHistory(args.history, report)}`);
    await show(summaryDocument(report), args, report);
    return {};
  },
});
