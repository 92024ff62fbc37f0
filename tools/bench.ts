#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { join } from "node:path";
import { accepting, doubt } from "../engine/base/doubt.ts";
import { oneOf } from "../engine/base/quantity.ts";
import type { Declared } from "../engine/harness/define/discover.ts";
import { paramListsOf, pick, type Selection, sidesOf } from "../engine/harness/define/select.ts";
import { emptyReport } from "../engine/harness/result/environment.ts";
import { resultOfBroken } from "../engine/harness/result/result.ts";
import { WEIR_ROOT } from "../engine/runtime/build/build_folder.ts";
import { toJmh } from "../reports/documents/exports/to_jmh.ts";
import { summaryDocument } from "../reports/documents/summary/summary_document.ts";
import { oneLine, withoutCommands } from "../reports/render/plain_text.ts";
import { benchSides, saveReport } from "./bench/bench_run.ts";
import { catalogueOf, doubtsOfSelected, NO_CATALOGUE, namedFiles } from "./bench/catalogue.ts";
import { commandSides, commandWarnings, resultsReader, usesFiles } from "./bench/commands.ts";
import { option, outputFile, positionals, regex, toggle } from "./cli/arguments.ts";
import { progress } from "./cli/progress.ts";
import { callerOf, createRunFolder, endRun, keepJson, outputFolder, SUMMARIES } from "./cli/run_folder.ts";
import { outputFlags } from "./cli/show.ts";
import { defineTool } from "./cli/tool.ts";
import { commandFlags, commandsOf, fileFlag, harnessFlags, selectionOf } from "./flags/harness_flags.ts";

function listing(declared: Declared, selection: Selection, withParams: boolean): string {
  const lists = withParams ? Object.entries(paramListsOf(declared, selection)) : [];
  return [declared.name, ...lists.map(([name, values]) => `  ${name} = ${values.join(", ")}`)]
    .map((line) => withoutCommands(oneLine(line)))
    .join("\n");
}

/** Runs benchmarks, each in fresh processes. Exits with 1 when one failed. */
export default defineTool(import.meta, {
  description: "Run benchmarks, and keep every sample in a run folder",
  examples: [
    "weir bench",
    "weir bench 'Json.decode$' -p fields=8,64 -f 5 -prof gc",
    'weir bench --exec "gzip -c big.txt"',
    "weir bench --builtin --short",
  ],
  measures: true,
  args: {
    regex: positionals("Run the benchmarks whose names match (default: all)", false),
    file: fileFlag,
    ...commandFlags,
    builtin: toggle("Run Weir's own benchmarks"),
    short: toggle("A quick look: 3 forks of 1 warm-up and 2 measured iterations, 200ms each"),
    l: toggle("List the benchmarks, and run none"),
    lp: toggle("List them with their parameters"),
    ...harnessFlags,
    foe: option("Stop at the first failure", "true|false", oneOf("true", "false"), "false"),
    rf: option("Also write JMH's format to jmh-result.json", "json", oneOf("json")),
    rff: outputFile("Also write JMH's format to this file"),
    output: outputFolder,
    ...outputFlags,
  },
  async run(args, signal) {
    const include = args.regex.map((pattern) => regex(pattern, "REGEX"));
    const selection = { ...selectionOf(args), include, short: args.short };
    const files = await namedFiles(args.file, args.builtin);
    const commands = commandsOf(args);
    const caller = callerOf(signal);
    const hasFiles = usesFiles(commands, files);
    const catalogue = hasFiles ? await catalogueOf(".", files, selection, caller) : NO_CATALOGUE;
    // With a selector, a broken file is someone else's business; without one, it is a failure of this run.
    const broken = include.length === 0 ? catalogue.broken : [];
    const picked =
      catalogue.declared.length === 0 && (broken.length > 0 || !hasFiles) ? [] : pick(catalogue, selection);
    const sides = picked.length === 0 ? [] : sidesOf(picked, selection);
    sides.push(...commandSides(process.cwd(), commands, selection));
    for (const { failure } of catalogue.broken) progress(`Cannot load ${failure.location}: ${failure.cause}`);
    const ofFiles = accepting(doubtsOfSelected(catalogue, selection), args.accept);
    if (args.l || args.lp) {
      for (const declared of picked) console.log(listing(declared, selection, args.lp));
      for (const command of args.exec) console.log(withoutCommands(oneLine(command)));
      for (const { message } of ofFiles) progress(message);
      return { failed: broken.length > 0, doubts: ofFiles };
    }

    const folder = await createRunFolder("bench", args.output);
    const report = await emptyReport(args.builtin ? WEIR_ROOT : ".", selection.nodeArgs, signal);
    report.results.push(...broken.map(resultOfBroken));
    if (args.short) report.warnings.push(doubt("short_plan"));
    report.warnings.push(...ofFiles, ...commandWarnings(commands));
    await keepJson(join(folder, "environment.json"), {
      kind: "environment",
      version: 1,
      commit: report.commit,
      ...report.environment,
    });
    const readResults = resultsReader(commands, selection);
    await benchSides(
      sides,
      report,
      {
        folder,
        stopOnFailure: args.foe === "true",
        accept: args.accept,
        readResults,
      },
      caller,
    );

    await saveReport(folder, report, caller);
    await endRun({ folder, kept: SUMMARIES, document: summaryDocument(report), data: report }, args);
    if (args.rf ?? args.rff) await keepJson(args.rff ?? "jmh-result.json", toJmh(report));
    const doubts = [report, ...report.results].flatMap(({ warnings }) => warnings);
    return { failed: report.results.some(({ failure }) => failure !== null), doubts };
  },
});
