#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"
import type { Calibration } from "../engine/formats/calibration.ts";
import { parseDurationMs, parsePercent, wholeNumber } from "../engine/formats/quantity.ts";
import { emptyReport } from "../engine/harness/environment.ts";
import { calibrationDocument } from "../reports/compare/calibration_document.ts";
import { option } from "./lib/arguments.ts";
import { PLANTED_BODIES, plantedTrial } from "./lib/planted_trial.ts";
import { outputFlags, show } from "./lib/show.ts";
import { defineTool, Exit, progress } from "./lib/tool.ts";

const sizes = (list: string, label: string): number[] =>
  list
    .split(",")
    .map((one) => parsePercent(one, label))
    .filter(Boolean)
    .sort((a, b) => b - a);

/** Exits with 1 when identical code raised an alarm. */
export default defineTool(import.meta, {
  description: "Measure this machine's false alarms, and the smallest change that it detects",
  examples: ["weir calibrate", "weir calibrate --budget 30s --trials 10 --sizes 3,2,1"],
  args: {
    budget: option("The most time for one comparison", "TIME", parseDurationMs, "15s"),
    trials: option("Comparisons for each size, and of identical code", "N", wholeNumber(1), "3"),
    sizes: option(
      "The slowdowns to plant, in percent. It stops at the first that it misses",
      "A,B",
      sizes,
      "20,10,5,2,1",
    ),
    ...outputFlags,
  },
  async run(args, signal) {
    const trials: Calibration["trials"] = [];
    async function verdictsFor(percent: number, thresholdPercent: number): Promise<string[]> {
      const from = trials.length;
      for (let at = 0; at < args.trials && !signal.aborted; at++) {
        const trial = await plantedTrial(PLANTED_BODIES[at % PLANTED_BODIES.length], percent, 1, {
          thresholdPercent,
          budgetMs: args.budget,
          signal,
        });
        if (!signal.aborted) trials.push(trial);
        progress(`${trial.body}, ${percent}% slower: ${trial.verdict}`);
      }
      return trials.slice(from).map(({ verdict }) => verdict);
    }
    const { environment } = await emptyReport(".", [], signal);
    let smallest: number | null = null;
    // A change as large as the threshold is found only half the time, so the threshold is half the change.
    for (const percent of args.sizes) {
      if ((await verdictsFor(percent, percent / 2)).filter((verdict) => verdict === "worse").length < args.trials)
        break;
      smallest = percent;
    }
    const threshold = smallest && smallest / 2;
    const alarms = (await verdictsFor(0, threshold ?? 2)).filter((verdict) =>
      ["worse", "better"].includes(verdict),
    ).length;
    const calibration: Calibration = {
      ...{ kind: "calibration", version: 1, environment, budget_ms: args.budget, false_alarms: alarms },
      ...{ smallest_detected_percent: smallest, threshold_percent: threshold, trials },
    };
    await show(calibrationDocument(calibration), args, calibration);
    return alarms > 0 ? Exit.Failed : Exit.Ok;
  },
});
