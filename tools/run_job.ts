#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { join, resolve } from "node:path";
import { accepting } from "../engine/base/doubt.ts";
import { parseDurationMs, parseRatio, parseSizeBytes, wholeNumber } from "../engine/base/quantity.ts";
import type { Job } from "../engine/job/job.ts";
import { asCheckpointed } from "../engine/stream/checkpoints/store.ts";
import { DEFAULT_SLOTS, Engine } from "../engine/stream/client/engine.ts";
import { readJob } from "../engine/stream/client/load_job.ts";
import type { RunningJob } from "../engine/stream/client/running_job.ts";
import { explain } from "../engine/stream/compile/explain.ts";
import { total } from "../reports/diagnose/intervals.ts";
import { jobDocument } from "../reports/documents/job_document.ts";
import { formatNumber } from "../reports/render/numbers.ts";
import { option, positional, text, toggle } from "./cli/arguments.ts";
import { progress, startBar } from "./cli/progress.ts";
import { createRunFolder, keepJson, outputFolder } from "./cli/run_folder.ts";
import { outputFlags, show } from "./cli/show.ts";
import { defineTool } from "./cli/tool.ts";
import { parseAddress } from "./flags/http_flags.ts";
import { serveJob } from "./load/job_server.ts";

/** With checkpoints, one more is taken for a restore. Without them, the rows under way are finished and kept. */
async function interrupt(running: RunningJob, checkpointFolder: string | undefined): Promise<unknown> {
  if (running.coordinator === undefined) return running.drain().catch(() => {});
  await running.coordinator.trigger().catch(() => {});
  progress(`Go on with --restore ${checkpointFolder}`);
  return running.cancel();
}

/** How long the job takes if it keeps up. That is known only where each source has a rate and an end. */
function plannedMs({ nodes }: Job): number | undefined {
  const timesMs: number[] = [];
  for (const { source } of nodes) {
    if (source === undefined) continue;
    if (!source.rate || source.rows === undefined) return undefined;
    timesMs.push((1000 * source.rows) / source.rate);
  }
  return Math.max(...timesMs);
}

/** Exits with 1 when the job failed. */
export default defineTool(import.meta, {
  description: "Run a job file on the embedded engine",
  examples: ["weir run_job orders.yaml --listen 9464", "weir run_job orders.yaml --restore checkpoints"],
  measures: true,
  args: {
    job: positional("A job file, in YAML or JSON"),
    slots: option("The most threads that the job may use", "N", wholeNumber(1), String(DEFAULT_SLOTS)),
    checkpoints: option("Take checkpoints, in this folder", "DIR", text),
    restore: option("Go on from the last complete checkpoint in this folder", "DIR", text),
    explain: toggle("Print its threads, its chains and their generated code, and do not run it"),
    listen: option(
      "Serve /metrics, /snapshot and /subscribe, on 127.0.0.1 unless a host is given",
      "PORT",
      parseAddress,
    ),
    clientLimit: option("How far a subscriber may fall behind; 0 for no limit", "SIZE", parseSizeBytes, "8MB"),
    p99: option("The latency objective", "TIME", parseDurationMs, "1s"),
    growth: option("The most latency growth that is still sustainable: 1.2 or 20%", "RATIO", parseRatio, "1.2"),
    output: outputFolder,
    ...outputFlags,
    overwrite: toggle("Replace output files that exist"),
  },
  async run(args, signal) {
    const engine = new Engine(args.slots);
    if (!args.explain) engine.warm();
    const read = await readJob(args.job);
    const job = args.restore === undefined ? read : await asCheckpointed(read, args.restore);
    if (args.explain) {
      process.stdout.write(explain(job));
      return {};
    }
    await engine.prepare(job);
    const folder = await createRunFolder("job", args.output);
    const configured =
      job.settings.checkpoints &&
      (job.settings.checkpoints.folder
        ? resolve(job.folder, job.settings.checkpoints.folder)
        : join(folder, "checkpoints"));
    const checkpointFolder = args.restore ?? args.checkpoints ?? configured;
    const server =
      args.listen && (await serveJob(job, args.listen, args.clientLimit, async () => (await submitted).snapshot()));
    const submitted: Promise<RunningJob> = engine.submit(server?.job ?? job, {
      checkpointFolder,
      restore: args.restore !== undefined,
      overwrite: args.overwrite,
      notify: progress,
      traceFile: join(folder, "traces.ndjson"),
      p99LimitMs: args.p99,
      growthLimit: args.growth,
    });
    try {
      const running = await submitted;
      progress(
        `Running ${job.name}${server ? `, listening on ${server.url}` : ""}${checkpointFolder ? `, with checkpoints in ${checkpointFolder}` : ""}`,
      );
      const durationMs = plannedMs(job);
      if (durationMs !== undefined && args.restore === undefined) startBar(1, durationMs);
      const stop = (): unknown => {
        if (args.overwrite) progress("An output that would replace a file stays beside it, as PATH.part");
        return interrupt(running, checkpointFolder);
      };
      if (signal.aborted) stop();
      signal.addEventListener("abort", stop);
      const ticker = setInterval(
        () => progress(`${formatNumber(total(running.snapshot().operators[0], "rows_out"))} rows read`),
        10_000,
      );
      const { sample, snapshot } = await running.done.finally(() => clearInterval(ticker));
      sample.warnings &&= accepting(sample.warnings, args.accept);
      await keepJson(join(folder, "pipeline_sample.json"), sample);
      await show(jobDocument(sample, snapshot), args, sample);
      return { doubts: sample.warnings };
    } finally {
      await server?.close();
    }
  },
});
