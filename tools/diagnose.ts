#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { rm } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../engine/base/errors.ts";
import { parseDurationMs } from "../engine/base/quantity.ts";
import type { Job } from "../engine/job/job.ts";
import { withMeasuringSinks } from "../engine/job/rewrite.ts";
import { readJob, revised } from "../engine/stream/client/load_job.ts";
import { diagnose, diagnosisDocument, mostImportantFirst } from "../reports/diagnose/diagnose.ts";
import { timelineOf } from "../reports/diagnose/episodes.ts";
import { adviseOn } from "../reports/diagnose/job_rules.ts";
import { option, positional, toggle } from "./cli/arguments.ts";
import { createRunFolder, endRun, outputFolder, SUMMARIES } from "./cli/run_folder.ts";
import { outputFlags, show } from "./cli/show.ts";
import { defineTool, Exit, progress } from "./cli/tool.ts";
import { isRecording, Kept, readRecording, recorder, withNewTraces } from "./diagnose/recording.ts";
import { watchJob } from "./diagnose/sources.ts";
import { verifyAdvice } from "./diagnose/verify_advice.ts";
import { budgetFlag } from "./gate/paired.ts";

/** Its real output and its real checkpoints are not touched. */
async function runBriefly(job: Job, folder: string, durationMs: number, signal: AbortSignal): Promise<Kept> {
  progress(`Running ${job.name} for up to ${durationMs / 1000} s`);
  const kept = new Kept();
  const record = recorder(join(folder, "recording.ndjson"), job.name);
  const checkpointFolder = job.settings.checkpoints && join(folder, "checkpoints");
  const snapshots = watchJob(
    await revised(job, withMeasuringSinks(job.spec, true)),
    { intervalMs: 500, durationMs, signal },
    { keepOutput: false, checkpointFolder },
  );
  for await (const snapshot of withNewTraces(snapshots)) {
    record(snapshot);
    kept.add(() => snapshot);
  }
  await rm(join(folder, "checkpoints"), { recursive: true, force: true });
  return kept;
}

/** Exits with 1 on an alarm. */
export default defineTool(import.meta, {
  description: "Say what limits a pipeline, and what to change",
  examples: ["weir diagnose night.ndjson", "weir diagnose job.yaml --verify"],
  args: {
    input: positional("A recording from weir monitor, or a job file to run briefly"),
    duration: option("How long to run a job file", "TIME", parseDurationMs, "5s"),
    verify: toggle("Try each piece of advice on a job file, and measure what it gains"),
    budget: budgetFlag,
    output: outputFolder,
    ...outputFlags,
  },
  async run(args, signal) {
    const job = (await isRecording(args.input)) ? undefined : await readJob(args.input);
    if (args.verify && !job)
      throw new InputError(`--verify runs a job, and ${args.input} is a recording. Give it the job file.`);
    const folder = job && (await createRunFolder("diagnose", args.output));
    const { snapshots } =
      job && folder ? await runBriefly(job, folder, args.duration, signal) : await readRecording(args.input);
    const diagnosis = diagnose(
      timelineOf(snapshots),
      job && adviseOn(job, snapshots.at(-1)).map(({ finding }) => finding),
    );
    if (job && folder) {
      if (args.verify)
        await verifyAdvice(diagnosis.findings, job, snapshots.at(-1), folder, {
          thresholdPercent: 2,
          budgetMs: args.budget,
          signal,
        });
      diagnosis.findings = mostImportantFirst(diagnosis.findings);
      const kept = { json: "diagnosis.json", markdown: SUMMARIES.markdown };
      await endRun({ folder, kept, document: diagnosisDocument(diagnosis), data: diagnosis }, args);
    } else {
      await show(diagnosisDocument(diagnosis), args, diagnosis);
    }
    return diagnosis.findings.some(({ severity }) => severity === "alarm") ? Exit.Failed : Exit.Ok;
  },
});
