// A short watch, which is recorded in a run's folder.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Snapshot } from "../../engine/formats/recording.ts";
import type { Job } from "../../engine/job/job.ts";
import { withMeasuringSinks } from "../../engine/job/rewrite.ts";
import { revised } from "../../engine/stream/client/load_job.ts";
import { Kept, recorder, withNewTraces } from "./recording.ts";
import { type LiveSource, watch, watchJob } from "./sources.ts";
import type { WatchOptions } from "./watch_module.ts";

export const BRIEF_INTERVAL_MS = 500;

/** Other systems renew their counters, and groups commit, only every few seconds. */
export function paceOf(source: LiveSource, durationMs?: number): Pick<WatchOptions, "intervalMs" | "durationMs"> {
  const { kind } = source;
  // A script that is stopped may leave its work half done.
  if (kind === "program")
    return { intervalMs: BRIEF_INTERVAL_MS, durationMs: durationMs ?? ("offer" in source ? 8000 : undefined) };
  if (kind === "job" || kind === "module") return { intervalMs: BRIEF_INTERVAL_MS, durationMs: durationMs ?? 5000 };
  return { intervalMs: 1000, durationMs: durationMs ?? 60_000 };
}

/** Its real output and its real checkpoints are not touched. */
async function* rehearsed(job: Job, folder: string, options: WatchOptions): AsyncGenerator<Snapshot> {
  const checkpointFolder = job.settings.checkpoints && join(folder, "checkpoints");
  const measured = await revised(job, withMeasuringSinks(job.spec, true));
  try {
    for await (const snapshot of watchJob(measured, options, { keepOutput: false, checkpointFolder })) {
      // The advice is for the real sinks, which may not be able to run in parallel.
      for (const [at, { single }] of job.nodes.entries()) if (single) snapshot.operators[at].max_parallelism = 1;
      yield snapshot;
    }
  } finally {
    await rm(join(folder, "checkpoints"), { recursive: true, force: true });
  }
}

export async function watchBriefly(source: LiveSource, folder: string, options: WatchOptions): Promise<Snapshot[]> {
  const snapshots = source.kind === "job" ? rehearsed(source.job, folder, options) : watch(source, options);
  const record = recorder(join(folder, "recording.ndjson"), source.kind === "job" ? source.job.name : source.name);
  const kept = new Kept();
  for await (const snapshot of withNewTraces(snapshots)) {
    record(snapshot);
    kept.add(() => snapshot);
  }
  return kept.snapshots;
}
