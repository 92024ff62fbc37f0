// Shows a source as it runs, records it, and draws its pages.
import { once } from "node:events";
import { RunFailure } from "../../engine/base/errors.ts";
import { completeSnapshot, type Snapshot } from "../../engine/formats/recording.ts";
import { intervalsOf } from "../../reports/diagnose/intervals.ts";
import { missingData } from "../../reports/diagnose/missing.ts";
import { liveView, RECENT_SNAPSHOTS } from "../../reports/documents/live_view.ts";
import type { Document } from "../../reports/render/document.ts";
import { serveDashboards, writeDashboards } from "./pages.ts";
import { Kept, readRecording, recorder, withNewTraces } from "./recording.ts";
import type { Address } from "./serve.ts";
import { isPast, type Source, watch, watchJob } from "./sources.ts";
import type { WatchOptions } from "./watch_module.ts";

interface Outputs {
  showView(view: Document): void;
  /** The paths of the recording and of the overview, and where to serve the pages. */
  record?: string;
  html?: string;
  web?: Address;
  /** Whether a job may replace its output files. */
  overwrite?: boolean;
}

/** Returns the last snapshot. The pages of a past time are served until an interrupt. */
export async function monitorSource(
  source: Source,
  options: WatchOptions,
  outputs: Outputs,
): Promise<Snapshot | undefined> {
  const { signal, progress } = options;
  const { showView, html, web, overwrite } = outputs;
  if (source.kind === "recording" && outputs.record !== undefined)
    progress(`${source.name} is a recording already, so --record writes nothing.`);
  const past = isPast(source);
  const kept = source.kind === "recording" ? await readRecording(source.name, source.selection, progress) : new Kept();
  const endPages = web && (await serveDashboards(web, kept, options, !past));
  const record = outputs.record === undefined ? undefined : recorder(outputs.record, source.name);

  async function* live(): AsyncGenerator<Snapshot> {
    if (source.kind === "job") yield* watchJob(source.job, options, { keepOutput: true, overwrite, notify: progress });
    else if (source.kind !== "recording") yield* watch(source, options);
  }

  function showLatest(recent: Snapshot[]): void {
    const intervals = intervalsOf(recent);
    const { status, failure, missing = [] } = recent[recent.length - 1];
    const cause = failure ?? missing[0];
    if (intervals.at(-1)?.after === recent.at(-1)) showView(liveView(intervals));
    else if (status !== "running") progress(`The job's status is ${status}${cause ? `: ${cause}` : "."}`);
  }

  let recent = kept.snapshots.slice(-RECENT_SNAPSHOTS);
  try {
    for await (const snapshot of withNewTraces(live())) {
      record?.(snapshot);
      kept.addLive(snapshot);
      recent = [...recent.slice(1 - RECENT_SNAPSHOTS), snapshot];
      if (!past) showLatest(recent);
    }
    const known = recent.filter(({ status }) => status !== "unknown");
    if (past && known.length > 0) showLatest(known);
    for (const { message } of missingData(kept.snapshots)) progress(message);
  } catch (thrown) {
    if (thrown instanceof RunFailure) {
      const { system = "node", job = source.name } = recent.at(-1) ?? {};
      const failed = completeSnapshot({
        time_ms: Date.now(),
        system,
        job,
        status: "failed",
        failure: thrown.message,
        operators: [],
      });
      record?.(failed);
      kept.addLive(failed);
    }
    throw thrown;
  } finally {
    await endPages?.();
    if (html !== undefined && kept.snapshots.length > 0) await writeDashboards(html, kept, progress);
  }
  if (web && past && !signal.aborted) await once(signal, "abort");
  return recent.at(-1);
}
