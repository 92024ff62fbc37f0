#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { once } from "node:events";
import { InputError } from "../engine/base/errors.ts";
import { parseDurationMs } from "../engine/base/quantity.ts";
import type { Snapshot } from "../engine/formats/recording.ts";
import { httpClient } from "../engine/monitor/http.ts";
import { readJob } from "../engine/stream/client/load_job.ts";
import { timeParser } from "../engine/tables/time_parser.ts";
import { intervalsOf } from "../reports/diagnose/intervals.ts";
import { liveView } from "../reports/documents/live_view.ts";
import { toTerminal } from "../reports/render/terminal.ts";
import { option, positional, text, toggle } from "./cli/arguments.ts";
import { positive } from "./cli/load_flags.ts";
import { parseAddress } from "./cli/serve.ts";
import { defineTool, Exit, progress } from "./cli/tool.ts";
import { serveDashboards, writeDashboards } from "./diagnose/pages.ts";
import { isRecording, Kept, readRecording, recorder, withNewTraces } from "./diagnose/recording.ts";
import { watchJob, watchServer } from "./diagnose/sources.ts";

const CLEAR_SCREEN = "\x1b[H\x1b[2J";

/** A time, or how long ago. */
function parseMoment(value: string, label: string): number {
  return /^[\d.]+\s*[a-z]+$/i.test(value)
    ? Date.now() - parseDurationMs(value, label)
    : timeParser([value], { label, orderSetting: "an ISO date:" })(value);
}

function print(recent: Snapshot[]): void {
  const intervals = intervalsOf(recent);
  const latest = recent[recent.length - 1];
  if (intervals.at(-1)?.after === latest)
    process.stdout.write(`${process.stdout.isTTY ? CLEAR_SCREEN : ""}${toTerminal(liveView(intervals))}\n`);
  else if (latest.status !== "running")
    progress(`The job's status is ${latest.status}${latest.failure ? `: ${latest.failure}` : "."}`);
}

/** Exits with 1 when the job failed. */
export default defineTool(import.meta, {
  description: "Watch and record a running pipeline",
  examples: [
    "weir monitor job.yaml --record night.ndjson",
    "weir monitor http://127.0.0.1:9090 --since 12h --until 4h --html night.html",
  ],
  args: {
    source: positional("A job file, a recording, or the address of run_job --listen, Flink or Prometheus"),
    interval: option("Time between snapshots", "TIME", positive(parseDurationMs), "1s"),
    duration: option("Stop after this long (default: when the job ends, or at an interrupt)", "TIME", parseDurationMs),
    record: option("Save the snapshots in this new file as they come", "FILE", text),
    html: option("Write the overview to this page, and the detail beside it", "FILE", text),
    web: option("Serve both pages, on 127.0.0.1 unless a host is given", "PORT", parseAddress),
    job: option("The Flink job's name or id", "NAME", text),
    selector: option("Prometheus labels to match, such as 'namespace=\"prod\"'", "LABELS", text),
    since: option("With Prometheus, read the past from this time (UTC), or this long ago", "TIME", parseMoment),
    until: option("And up to this one", "TIME", parseMoment),
    headerEnv: option("The environment variable that holds a header to send", "NAME", text),
    overwrite: toggle("Replace a job file's output files"),
  },
  async run(args, signal) {
    if (args.until !== undefined && !((args.since ?? Number.NaN) < args.until))
      throw new InputError("--until needs a --since that is earlier.");
    const pace = { intervalMs: args.interval, durationMs: args.duration, signal };
    const client = /^https?:\/\//.test(args.source) ? httpClient(args.source, args.headerEnv, signal) : undefined;
    const recorded = !client && (await isRecording(args.source));
    const kept = recorded ? await readRecording(args.source) : new Kept();
    if (args.web) await serveDashboards(args.web, kept, Math.max(2, Math.round(args.interval / 1000)));
    const record = args.record === undefined ? undefined : recorder(args.record, client?.address ?? args.source);
    const past = recorded || args.since !== undefined;
    let recent = kept.snapshots.slice(-10);
    try {
      const live = client
        ? watchServer(client, pace, {
            job: args.job,
            selector: args.selector,
            sinceMs: args.since,
            untilMs: args.until,
          })
        : !recorded &&
          watchJob(await readJob(args.source), pace, { keepOutput: true, overwrite: args.overwrite, notify: progress });
      for await (const snapshot of live ? withNewTraces(live) : []) {
        record?.(snapshot);
        kept.add(() => snapshot);
        recent = [...recent.slice(-9), snapshot];
        if (!past) print(recent);
      }
      if (past && recent.length > 0) print(recent);
    } finally {
      if (args.html !== undefined && kept.snapshots.length > 0) await writeDashboards(args.html, kept);
    }
    if (args.web && past && !signal.aborted) await once(signal, "abort");
    return recent.at(-1)?.status === "failed" ? Exit.Failed : Exit.Ok;
  },
});
