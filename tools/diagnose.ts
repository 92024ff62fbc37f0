#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { accepting, findDoubt } from "../engine/base/doubt.ts";
import { InputError } from "../engine/base/errors.ts";
import { parseDurationMs, parsePercent } from "../engine/base/quantity.ts";
import type { Diagnosis } from "../engine/formats/diagnosis.ts";
import { readJob } from "../engine/stream/client/load_job.ts";
import { targetName } from "../engine/targets/request.ts";
import { DEFAULT_GOAL, diagnose, isAlarm, mostImportantFirst } from "../reports/diagnose/diagnose.ts";
import { timelineOf } from "../reports/diagnose/episodes.ts";
import { adviseOn } from "../reports/diagnose/job_rules.ts";
import { diagnosisDocument } from "../reports/documents/diagnosis_document.ts";
import { DEFAULT_THRESHOLD_PERCENT } from "../reports/judge/compare_reports.ts";
import { formatDurationMs } from "../reports/render/numbers.ts";
import { option, positional, toggle } from "./cli/arguments.ts";
import type { Outcome } from "./cli/exit_code.ts";
import { endBar, progress, startBar } from "./cli/progress.ts";
import { createRunFolder, endRun, outputFolder, SUMMARIES } from "./cli/run_folder.ts";
import { outputFlags, show } from "./cli/show.ts";
import { defineTool } from "./cli/tool.ts";
import { BRIEF_INTERVAL_MS, recordedIn, runBriefly } from "./diagnose/brief_run.ts";
import { readRecording } from "./diagnose/recording.ts";
import { jobAt, watch } from "./diagnose/sources.ts";
import { verifyAdvice } from "./diagnose/verify_advice.ts";
import { parseRate } from "./flags/load_flags.ts";
import { kindOf, sourceFlags } from "./flags/source_flags.ts";
import { budgetFlag } from "./gate/paired.ts";

/** Other systems renew their counters, and groups commit, only every few seconds. */
const PACES = {
  own: { intervalMs: BRIEF_INTERVAL_MS, durationMs: 5000 },
  address: { intervalMs: 1000, durationMs: 60_000 },
};

function parseUtilisation(value: string, label: string): number {
  const percent = parsePercent(value, label);
  const share = percent <= 1 && !value.includes("%") ? percent : percent / 100;
  if (share < 0.1 || share > 1) throw new InputError(`${label} needs 10% to 100%, not "${value}".`);
  return share;
}

function outcomeOf({ findings, doubts }: Diagnosis): Outcome {
  return { failed: findings.some(isAlarm) || findDoubt(doubts, "job_failed") !== undefined, doubts };
}

/** Exits with 1 on an alarm, or when the job failed. */
export default defineTool(import.meta, {
  description: "Say what limits a pipeline, and what to change",
  examples: [
    "weir diagnose pipeline.ts --rate 5k --from orders.csv",
    "weir diagnose job.yaml --verify",
    "weir diagnose http://127.0.0.1:8081 --need 20k",
    "weir diagnose night.ndjson --since 2025-03-01T02:00 --until 2025-03-01T03:00",
  ],
  args: {
    input: positional("Whatever weir monitor takes: a module, a job file, a recording or an address"),
    duration: option("How long to watch (default 5s, and 1m at an address)", "TIME", parseDurationMs),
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
    const { input } = args;
    const kind = await kindOf(input, args);
    const name = targetName({ target: input });
    if (args.verify && kind !== "job")
      throw new InputError(`--verify rewrites a job, and ${name} is no job file. Give it one, or leave --verify out.`);
    const goal = { utilisation: args.utilisation, needRowsPerSecond: args.need };
    if (kind === "recording") {
      const timeline = timelineOf((await readRecording(input, args)).snapshots);
      const diagnosis = diagnose(timeline, [], goal);
      diagnosis.doubts = accepting(diagnosis.doubts ?? [], args.accept);
      await show(diagnosisDocument(diagnosis, timeline), args, diagnosis);
      return outcomeOf(diagnosis);
    }

    const job = kind === "job" ? await jobAt(await readJob(input), args.rate) : undefined;
    const usual = job || kind === "module" ? PACES.own : PACES.address;
    const pace = { intervalMs: usual.intervalMs, durationMs: args.duration ?? usual.durationMs, signal };
    const folder = await createRunFolder("diagnose", args.output);
    progress(args.since ? `Reading ${name}` : `Watching ${name} for up to ${formatDurationMs(pace.durationMs)}`);
    if (!args.since) startBar(1, pace.durationMs);
    const snapshots = await (job
      ? runBriefly(job, folder, pace)
      : recordedIn(folder, name, watch(input, kind, args, pace)));
    endBar();
    const timeline = timelineOf(snapshots);
    const diagnosis = diagnose(timeline, job && adviseOn(job, snapshots.at(-1)).map(({ finding }) => finding), goal);
    if (job && args.verify) {
      const options = { thresholdPercent: DEFAULT_THRESHOLD_PERCENT.paired, budgetMs: args.budget, signal };
      await verifyAdvice(diagnosis.findings, job, snapshots.at(-1), folder, options);
    }
    diagnosis.findings = mostImportantFirst(diagnosis.findings);
    diagnosis.doubts = accepting(diagnosis.doubts ?? [], args.accept);
    const kept = { json: "diagnosis.json", markdown: SUMMARIES.markdown };
    await endRun({ folder, kept, document: diagnosisDocument(diagnosis, timeline), data: diagnosis }, args);
    return outcomeOf(diagnosis);
  },
});
