#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { parseDurationMs, positive } from "../engine/base/quantity.ts";
import type { Document } from "../reports/render/document.ts";
import { option, optionalPositional, outputFile, text, toggle } from "./cli/arguments.ts";
import { progress } from "./cli/progress.ts";
import { print } from "./cli/screen.ts";
import { defineTool } from "./cli/tool.ts";
import { monitorSource } from "./diagnose/monitor_source.ts";
import { parseAddress } from "./flags/http_flags.ts";
import { sourceFlags, sourceOf } from "./flags/source_flags.ts";

const CLEAR_SCREEN = "\x1b[H\x1b[2J";

function showView(view: Document): void {
  if (process.stdout.isTTY) process.stdout.write(CLEAR_SCREEN);
  print(view);
  process.stdout.write("\n");
}

/** Exits with 1 when the job failed. */
export default defineTool(import.meta, {
  description: "Watch and record a running pipeline",
  examples: [
    "weir monitor pipeline.ts --rate 5k",
    "weir monitor job.yaml --record night.ndjson",
    "weir monitor 'kafka://127.0.0.1:9092/orders?group=billing'",
    "weir monitor http://127.0.0.1:9090 --since 12h --until 4h --html night.html",
  ],
  args: {
    source: optionalPositional(
      "A module, a job file, a recording, or the address of Flink, Prometheus, Kafka or run_job --listen",
    ),
    interval: option("Time between snapshots", "TIME", positive(parseDurationMs), "1s"),
    duration: option("Stop after this long (default: when the job ends, or at an interrupt)", "TIME", parseDurationMs),
    record: option("Save the snapshots in this new file as they come", "FILE", text),
    html: outputFile("Write the overview to this page, and the detail beside it"),
    web: option("Serve both pages, on 127.0.0.1 unless a host is given", "PORT", parseAddress),
    ...sourceFlags,
    overwrite: toggle("Replace a job file's output files"),
  },
  async run(args, signal) {
    const latest = await monitorSource(
      await sourceOf(args.source, args),
      { intervalMs: args.interval, durationMs: args.duration, signal, progress },
      { showView, record: args.record, html: args.html, web: args.web, overwrite: args.overwrite },
    );
    return { failed: latest?.status === "failed" };
  },
});
