#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { once } from "node:events";
import { parseDurationMs, positive } from "../engine/base/quantity.ts";
import type { Snapshot } from "../engine/formats/recording.ts";
import { readJob } from "../engine/stream/client/load_job.ts";
import { targetName } from "../engine/targets/request.ts";
import { intervalsOf } from "../reports/diagnose/intervals.ts";
import { missingData } from "../reports/diagnose/missing.ts";
import { liveView, RECENT_SNAPSHOTS } from "../reports/documents/live_view.ts";
import { option, positional, text, toggle } from "./cli/arguments.ts";
import { progress } from "./cli/progress.ts";
import { print } from "./cli/screen.ts";
import { defineTool } from "./cli/tool.ts";
import { serveDashboards, writeDashboards } from "./diagnose/pages.ts";
import { Kept, readRecording, recorder, withNewTraces } from "./diagnose/recording.ts";
import { parseAddress } from "./diagnose/serve.ts";
import { jobAt, watch, watchJob } from "./diagnose/sources.ts";
import { kindOf, sourceFlags } from "./flags/source_flags.ts";

const CLEAR_SCREEN = "\x1b[H\x1b[2J";

function showLatest(recent: Snapshot[]): void {
  const intervals = intervalsOf(recent);
  const { status, failure, missing = [] } = recent[recent.length - 1];
  if (intervals.at(-1)?.after === recent.at(-1)) {
    if (process.stdout.isTTY) process.stdout.write(CLEAR_SCREEN);
    print(liveView(intervals));
    process.stdout.write("\n");
  } else if (status !== "running") {
    const cause = failure ?? missing[0];
    progress(`The job's status is ${status}${cause ? `: ${cause}` : "."}`);
  }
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
    source: positional(
      "A module, a job file, a recording, or the address of Flink, Prometheus, Kafka or run_job --listen",
    ),
    interval: option("Time between snapshots", "TIME", positive(parseDurationMs), "1s"),
    duration: option("Stop after this long (default: when the job ends, or at an interrupt)", "TIME", parseDurationMs),
    record: option("Save the snapshots in this new file as they come", "FILE", text),
    html: option("Write the overview to this page, and the detail beside it", "FILE", text),
    web: option("Serve both pages, on 127.0.0.1 unless a host is given", "PORT", parseAddress),
    ...sourceFlags,
    overwrite: toggle("Replace a job file's output files"),
  },
  async run(args, signal) {
    const { source } = args;
    const kind = await kindOf(source, args);
    if (kind === "recording" && args.record !== undefined)
      progress(`${source} is a recording already, so --record writes nothing.`);
    const pace = { intervalMs: args.interval, durationMs: args.duration, signal };
    const kept = kind === "recording" ? await readRecording(source, args) : new Kept();
    const endPages = args.web && (await serveDashboards(args.web, kept, args.interval));
    const record = args.record === undefined ? undefined : recorder(args.record, targetName({ target: source }));
    const past = kind === "recording" || args.since !== undefined;

    async function* live(): AsyncGenerator<Snapshot> {
      const options = { keepOutput: true, overwrite: args.overwrite, notify: progress };
      if (kind === "job") yield* watchJob(await jobAt(await readJob(source), args.rate), pace, options);
      else if (kind !== "recording") yield* watch(source, kind, args, pace);
    }

    let recent = kept.snapshots.slice(-RECENT_SNAPSHOTS);
    try {
      for await (const snapshot of withNewTraces(live())) {
        record?.(snapshot);
        kept.add(() => snapshot);
        recent = [...recent.slice(1 - RECENT_SNAPSHOTS), snapshot];
        if (!past) showLatest(recent);
      }
      const known = recent.filter(({ status }) => status !== "unknown");
      if (past && known.length > 0) showLatest(known);
      for (const { message } of missingData(kept.snapshots)) progress(message);
    } finally {
      await endPages?.();
      if (args.html !== undefined && kept.snapshots.length > 0) await writeDashboards(args.html, kept);
    }
    if (args.web && past && !signal.aborted) await once(signal, "abort");
    return { failed: recent.at(-1)?.status === "failed" };
  },
});
