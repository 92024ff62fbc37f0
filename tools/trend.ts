#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { parsePercent } from "../engine/base/quantity.ts";
import { trendDocument } from "../reports/documents/trend_document.ts";
import { findTrend } from "../reports/judge/find_trend.ts";
import { option, positionals, text } from "./cli/arguments.ts";
import { progress } from "./cli/progress.ts";
import { outputFlags, show } from "./cli/show.ts";
import { defineTool } from "./cli/tool.ts";
import { tableFlags } from "./flags/file_flags.ts";
import { betterFlag } from "./flags/verdict_flags.ts";
import { readHistory } from "./history/read_history.ts";

/** A shift may be long past, so it does not fail the command. */
export default defineTool(import.meta, {
  description: "Find the commits at which a history shifted",
  examples: ["weir trend history --html trend.html", "weir trend scores.csv --better higher"],
  args: {
    history: positionals(
      "A folder of reports, result files from oldest to newest, a CSV with a row for each commit, or github-action-benchmark's data.js",
    ),
    threshold: option("The smallest shift that matters, in percent", "PERCENT", parsePercent, "5"),
    branch: option("The branch to follow, or all (default: main, or the one checked out)", "NAME", text),
    better: betterFlag,
    ...tableFlags,
    ...outputFlags,
  },
  async run(args) {
    const { decimal, dateOrder, headerRow, better, branch } = args;
    const series = await readHistory(args.history, { decimal, dateOrder, headerRow, better, branch, progress });
    const trend = findTrend(series, args.threshold);
    await show(trendDocument(trend), args, trend);
    return {};
  },
});
