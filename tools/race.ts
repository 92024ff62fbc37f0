#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { accepting } from "../engine/base/doubt.ts";
import { InputError } from "../engine/base/errors.ts";
import { groupBy } from "../engine/base/group_by.ts";
import { parsePercent } from "../engine/base/quantity.ts";
import { labelOf } from "../engine/formats/report.ts";
import { measurePaired, type Pairing, USUAL_VERDICT_MS } from "../engine/gate/pairing.ts";
import { pick, sidesOf } from "../engine/harness/define/select.ts";
import { identityOf } from "../engine/harness/define/side.ts";
import { emptyReport } from "../engine/harness/result/environment.ts";
import { raceDocument } from "../reports/documents/race_document.ts";
import { judgeAgainstFirst } from "../reports/judge/against_first.ts";
import { comparisonOf } from "../reports/judge/compare_reports.ts";
import { catalogueOf, doubtsOfSelected } from "./bench/catalogue.ts";
import { commandSides, commandWarnings, resultsReader, usesFiles } from "./bench/commands.ts";
import { option, positionals, regex, text } from "./cli/arguments.ts";
import { endStep, progress, startBar } from "./cli/progress.ts";
import { outputFlags, show } from "./cli/show.ts";
import { defineTool } from "./cli/tool.ts";
import {
  budgetFlag,
  commandFlags,
  commandsOf,
  fileFlag,
  jobsFlag,
  selectionOf,
  sideFlags,
} from "./flags/harness_flags.ts";

/** Exits with 1 only when a contender failed: being slower is what a race is there to show. */
export default defineTool(import.meta, {
  description: "Measure several benchmarks against the first of them, in turns",
  examples: [
    "weir race 'Json.(decode|decodeFast)$'",
    "weir race Tuning.filterEarly --by advice",
    'weir race --exec "gzip -c big.txt" --exec "zstd -c big.txt"',
  ],
  measures: true,
  args: {
    regex: positionals("The benchmarks to race (default: all)", false),
    file: fileFlag,
    ...commandFlags,
    by: option("Race the values of this parameter, for each benchmark apart", "PARAM", text),
    budget: budgetFlag,
    jobs: jobsFlag,
    threshold: option("The smallest difference that matters, in percent", "PERCENT", parsePercent, "2"),
    width: option("Go on until each interval is this narrow, in percent", "PERCENT", parsePercent, "4"),
    ...sideFlags,
    ...outputFlags,
  },
  async run(args, signal) {
    const selection = { ...selectionOf(args), include: args.regex.map((pattern) => regex(pattern, "REGEX")) };
    const given = commandsOf(args);
    const catalogue =
      usesFiles(given, args.file) && (await catalogueOf(".", args.file, selection, { signal, progress }));
    const sides = catalogue ? sidesOf(pick(catalogue, selection), selection) : [];
    const commands = commandSides(process.cwd(), given, selection);
    if (commands.length === 1) throw new InputError("One command has nothing to race. Give --exec once for each.");
    const heats = [
      ...groupBy(sides, ({ name, params, mode }) =>
        JSON.stringify(args.by ? [name, mode, { ...params, [args.by]: "" }] : [mode, params]),
      ).values(),
    ];
    const alone = heats.find(({ length }) => length < 2);
    if (alone) {
      throw new InputError(
        `${labelOf(identityOf(alone[0]))} has nothing to race. Select benchmarks with the same parameters, or name one with several values in --by.`,
      );
    }
    if (commands.length > 0) heats.push(commands);
    const doubts = accepting(catalogue ? doubtsOfSelected(catalogue, selection) : [], args.accept);
    for (const { message } of [...doubts, ...commandWarnings(given)]) progress(message);
    const report = await emptyReport(".", selection.nodeArgs, signal);
    const races: Pairing[] = [];
    startBar(heats.length, args.budget ?? USUAL_VERDICT_MS);
    for (const heat of heats) {
      if (signal.aborted) break;
      progress(`[${races.length + 1}/${heats.length}] ${labelOf(identityOf(heat[0]))} and ${heat.length - 1} more`);
      races.push(
        await measurePaired(heat, {
          judge: judgeAgainstFirst,
          thresholdPercent: args.threshold,
          budgetMs: args.budget,
          jobs: args.jobs,
          widthPercent: args.width,
          accept: args.accept,
          readResults: resultsReader(given, selection),
          signal,
        }),
      );
      endStep();
    }
    const rows = races.flatMap((race) => race.rows.flat());
    const comparison = comparisonOf(rows, report, report, { method: "paired", thresholdPercent: args.threshold });
    comparison.warnings = [...doubts, ...races.flatMap((race) => race.doubts)];
    await show(raceDocument(races, report), args, comparison);
    const failed = races.some(({ results }) => results.some(({ failure }) => failure));
    return { failed, doubts: comparison.warnings };
  },
});
