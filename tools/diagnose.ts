#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { InputError } from "../engine/base/errors.ts";
import { parseDurationMs, parsePercent } from "../engine/base/quantity.ts";
import { DEFAULT_THRESHOLD_PERCENT } from "../engine/stats/thresholds.ts";
import { DEFAULT_GOAL } from "../reports/diagnose/diagnose.ts";
import { diagnosisDocument } from "../reports/documents/diagnosis_document.ts";
import { judgeAgainstFirst } from "../reports/judge/against_first.ts";
import { formatDurationMs } from "../reports/render/numbers.ts";
import { option, optionalPositional, toggle } from "./cli/arguments.ts";
import { endBar, progress, startBar } from "./cli/progress.ts";
import { createRunFolder, endRun, keepText, outputFolder, SUMMARIES } from "./cli/run_folder.ts";
import { outputFlags, show } from "./cli/show.ts";
import { defineTool } from "./cli/tool.ts";
import { paceOf, watchBriefly } from "./diagnose/brief_run.ts";
import { diagnosisOf, outcomeOfDiagnosis } from "./diagnose/diagnosis.ts";
import { readRecording } from "./diagnose/recording.ts";
import { isPast } from "./diagnose/sources.ts";
import { verifyAdvice } from "./diagnose/verify_advice.ts";
import { budgetFlag } from "./flags/harness_flags.ts";
import { parseRate } from "./flags/load_flags.ts";
import { sourceFlags, sourceOf } from "./flags/source_flags.ts";

function parseUtilisation(value: string, label: string): number {
  const percent = parsePercent(value, label);
  const share = percent <= 1 && !value.includes("%") ? percent : percent / 100;
  if (share < 0.1 || share > 1) throw new InputError(`${label} needs 10% to 100%, not "${value}".`);
  return share;
}

/** Exits with 1 on an alarm, or when the job failed. */
export default defineTool(import.meta, {
  description: "Say what limits a pipeline or a Node program, and what to change",
  examples: [
    "weir diagnose pipeline.ts --rate 5k --from orders.csv",
    'weir diagnose --serve "npm start" --from access.log --rate 300',
    "weir diagnose job.yaml --verify",
    "weir diagnose http://127.0.0.1:8081 --need 20k",
    "weir diagnose night.ndjson --since 2025-03-01T02:00 --until 2025-03-01T03:00",
  ],
  args: {
    input: optionalPositional("Whatever weir monitor takes: a module, a job file, a recording or an address"),
    duration: option(
      "How long to watch (default 5s, 8s with --serve, 1m at an address, and all of --exec)",
      "TIME",
      parseDurationMs,
    ),
    need: option("Size for this many rows a second, in place of those offered", "N", parseRate),
    utilisation: option(
      "How busy the advice leaves a subtask",
      "PERCENT",
      parseUtilisation,
      `${100 * DEFAULT_GOAL.utilisation}%`,
    ),
    verify: toggle("Try each piece of advice on a job file, and measure what it gains"),
    budget: budgetFlag,
    ...sourceFlags,
    output: outputFolder,
    ...outputFlags,
  },
  async run(args, signal) {
    const source = await sourceOf(args.input, args);
    const { name } = source;
    if (args.verify && source.kind !== "job")
      throw new InputError(`--verify rewrites a job, and ${name} is no job file. Give it one, or leave --verify out.`);
    const goal = { utilisation: args.utilisation, needRowsPerSecond: args.need };
    if (source.kind === "recording") {
      const { snapshots } = await readRecording(name, source.selection, progress);
      const { diagnosis, timeline } = diagnosisOf(source, snapshots, goal, args.accept);
      await show(diagnosisDocument(diagnosis, timeline), args, diagnosis);
      return outcomeOfDiagnosis(diagnosis);
    }

    const { intervalMs, durationMs } = paceOf(source, args.duration);
    const folder = await createRunFolder("diagnose", args.output);
    const howLong = durationMs === undefined ? "until it ends" : `for up to ${formatDurationMs(durationMs)}`;
    progress(isPast(source) ? `Reading ${name}` : `Watching ${name} ${howLong}`);
    if (!isPast(source) && durationMs !== undefined) startBar(1, durationMs);
    const snapshots = await watchBriefly(source, folder, { intervalMs, durationMs, signal, progress }).finally(endBar);
    const { diagnosis, timeline } = diagnosisOf(source, snapshots, goal, args.accept);
    if (source.kind === "job" && args.verify) {
      const options = {
        thresholdPercent: DEFAULT_THRESHOLD_PERCENT.paired,
        budgetMs: args.budget,
        judge: judgeAgainstFirst,
        signal,
      };
      await verifyAdvice(diagnosis, source.job, snapshots.at(-1), options, { folder, progress, keepText });
    }
    const kept = { json: "diagnosis.json", markdown: SUMMARIES.markdown };
    await endRun({ folder, kept, document: diagnosisDocument(diagnosis, timeline), data: diagnosis }, args);
    return outcomeOfDiagnosis(diagnosis);
  },
});
