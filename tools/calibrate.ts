#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { join } from "node:path";
import { InputError } from "../engine/base/errors.ts";
import { parseDurationMs, parsePercent, wholeNumber } from "../engine/base/quantity.ts";
import type { Calibration } from "../engine/formats/calibration.ts";
import { labelOf } from "../engine/formats/report.ts";
import { measurePaired, type PairedOptions } from "../engine/gate/pairing.ts";
import { pick, sidesOf } from "../engine/harness/define/select.ts";
import { identityOf, type Side } from "../engine/harness/define/side.ts";
import { emptyReport } from "../engine/harness/result/environment.ts";
import { WEIR_ROOT } from "../engine/runtime/build/build_folder.ts";
import { DEFAULT_THRESHOLD_PERCENT } from "../engine/stats/thresholds.ts";
import { calibrationDocument } from "../reports/documents/calibration_document.ts";
import { judgeAgainstFirst } from "../reports/judge/against_first.ts";
import { catalogueOf } from "./bench/catalogue.ts";
import { option, regex, repeated } from "./cli/arguments.ts";
import { endStep, progress, startBar } from "./cli/progress.ts";
import { outputFlags, show } from "./cli/show.ts";
import { defineTool } from "./cli/tool.ts";
import { fileFlag, jobsFlag, selectionOf, sideFlags } from "./flags/harness_flags.ts";

const REAL_BODIES = join(WEIR_ROOT, "benchmarks/real/declared.ts");

/** One live comparison of a benchmark with itself, slowed by a known amount. */
async function plantedTrial(
  side: Side,
  body: string,
  plantedPercent: number,
  options: PairedOptions,
): Promise<Calibration["trials"][number]> {
  // The benchmark's own threshold would beat the one that is being tried.
  const sides = [0, plantedPercent].map((percent) => ({ ...side, thresholdPercent: null, plantedPercent: percent }));
  const { rows, results, elapsedMs } = await measurePaired(sides, options);
  const failure = results.find((result) => result.failure)?.failure;
  if (failure) throw new InputError(`Cannot calibrate: ${body} failed at ${failure.location}: ${failure.cause}.`);
  const [[{ verdict, change_percent, interval_percent, threshold_percent }]] = rows;
  return {
    body,
    planted_percent: plantedPercent,
    threshold_percent,
    verdict,
    change_percent,
    interval_percent,
    elapsed_ms: Math.round(elapsedMs),
  };
}

const sizes = (list: string, label: string): number[] =>
  list
    .split(",")
    .map((one) => parsePercent(one, label))
    .filter(Boolean)
    .sort((a, b) => b - a);

/** Exits with 1 when identical code raised an alarm. */
export default defineTool(import.meta, {
  description: "Measure this machine's false alarms, and the smallest change that it detects",
  examples: ["weir calibrate", "weir calibrate --benchmark Orders.parse --budget 60s --trials 10 --sizes 3,2,1"],
  measures: true,
  args: {
    benchmark: repeated("Plant the slowdowns in those of your benchmarks that match", "REGEX", regex),
    file: fileFlag,
    budget: option("The most time for one comparison", "TIME", parseDurationMs, "30s"),
    jobs: jobsFlag,
    trials: option("Comparisons for each size, and of identical code", "N", wholeNumber(1), "3"),
    sizes: option(
      "The slowdowns to plant, in percent. It stops at the first that it misses",
      "A,B",
      sizes,
      "20,10,5,2,1",
    ),
    ...sideFlags,
    ...outputFlags,
  },
  async run(args, signal) {
    const own = args.benchmark.length > 0 || args.file.length > 0;
    const selection = { ...selectionOf(args), include: args.benchmark };
    const catalogue = await catalogueOf(".", own ? args.file : [REAL_BODIES], selection, { signal, progress });
    const sides = sidesOf(pick(catalogue, selection), selection);
    const trials: Calibration["trials"] = [];
    async function verdictsFor(percent: number, thresholdPercent: number): Promise<string[]> {
      const from = trials.length;
      startBar(args.trials, args.budget, `the trials at ${percent}%`);
      for (let at = 0; at < args.trials && !signal.aborted; at++) {
        const side = sides[trials.length % sides.length];
        const body = own ? labelOf(identityOf(side)) : side.name;
        const options = { judge: judgeAgainstFirst, thresholdPercent, budgetMs: args.budget, jobs: args.jobs, signal };
        const trial = await plantedTrial(side, body, percent, options);
        endStep();
        if (!signal.aborted) trials.push(trial);
        progress(`${trial.body}, ${percent}% slower: ${trial.verdict}`);
      }
      return trials.slice(from).map(({ verdict }) => verdict);
    }
    const { environment } = await emptyReport(".", [], signal);
    let smallest: number | null = null;
    // A change as large as the threshold is found only half the time, so the threshold is half the change.
    for (const percent of args.sizes) {
      const verdicts = await verdictsFor(percent, percent / 2);
      if (verdicts.filter((verdict) => verdict === "worse").length < args.trials) break;
      smallest = percent;
    }
    const threshold = smallest === null ? null : smallest / 2;
    const onIdentical = await verdictsFor(0, threshold ?? DEFAULT_THRESHOLD_PERCENT.paired);
    const alarms = onIdentical.filter((verdict) => verdict === "worse" || verdict === "better").length;
    const calibration: Calibration = {
      kind: "calibration",
      version: 1,
      environment,
      budget_ms: args.budget,
      false_alarms: alarms,
      smallest_detected_percent: smallest,
      threshold_percent: threshold,
      trials,
    };
    await show(calibrationDocument(calibration), args, calibration);
    return { failed: alarms > 0 };
  },
});
