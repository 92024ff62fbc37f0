// A short watch, which is recorded in a run's folder.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Snapshot } from "../../engine/formats/recording.ts";
import type { Job } from "../../engine/job/job.ts";
import { withMeasuringSinks } from "../../engine/job/rewrite.ts";
import { revised } from "../../engine/stream/client/load_job.ts";
import { Kept, recorder, withNewTraces } from "./recording.ts";
import { watchJob } from "./sources.ts";
import type { Pace } from "./watch_module.ts";

export const BRIEF_INTERVAL_MS = 500;

export async function recordedIn(
  folder: string,
  source: string,
  snapshots: AsyncIterable<Snapshot>,
): Promise<Snapshot[]> {
  const kept = new Kept();
  const record = recorder(join(folder, "recording.ndjson"), source);
  for await (const snapshot of withNewTraces(snapshots)) {
    record(snapshot);
    kept.add(() => snapshot);
  }
  return kept.snapshots;
}

/** Its real output and its real checkpoints are not touched. */
export async function runBriefly(job: Job, folder: string, pace: Pace): Promise<Snapshot[]> {
  const checkpointFolder = job.settings.checkpoints && join(folder, "checkpoints");
  const measured = await revised(job, withMeasuringSinks(job.spec, true));
  // The advice is for the real sinks, which may not be able to run in parallel.
  async function* withRealLimits(): AsyncGenerator<Snapshot> {
    for await (const snapshot of watchJob(measured, pace, { keepOutput: false, checkpointFolder })) {
      for (const [at, { single }] of job.nodes.entries()) if (single) snapshot.operators[at].max_parallelism = 1;
      yield snapshot;
    }
  }
  try {
    return await recordedIn(folder, job.name, withRealLimits());
  } finally {
    await rm(join(folder, "checkpoints"), { recursive: true, force: true });
  }
}
