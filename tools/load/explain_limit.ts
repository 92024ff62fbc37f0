// `capacity --explain`: the diagnosis of one more run, at the lowest rate that was not sustained.

import { join } from "node:path";
import { InputError, RunFailure } from "../../engine/base/errors.ts";
import { isAddress } from "../../engine/base/url.ts";
import type { Diagnosis } from "../../engine/formats/diagnosis.ts";
import { readJob, revised } from "../../engine/stream/client/load_job.ts";
import { type TrialRequest, targetName } from "../../engine/targets/request.ts";
import { DEFAULT_GOAL, diagnose } from "../../reports/diagnose/diagnose.ts";
import { timelineOf } from "../../reports/diagnose/episodes.ts";
import { formatNumber } from "../../reports/render/numbers.ts";
import { BRIEF_INTERVAL_MS, watchBriefly } from "../diagnose/brief_run.ts";
import { isModule, jobAt, type LiveSource } from "../diagnose/sources.ts";
import type { SearchRun, Subject } from "./search_trial.ts";

/** Just above its capacity, a pipeline takes a while to fall clearly behind. */
const LEAST_MS = 10_000;

export function checkExplainable({ target, from, rowsModule, serve }: TrialRequest): void {
  if (serve && !isAddress(String(target))) return;
  if (typeof target !== "string" || isAddress(target))
    throw new InputError(
      "--explain sees only a module or a job file, or the server of --serve. For Flink or a Kafka group, run weir diagnose under load.",
    );
  if (!isModule(target) && (from ?? rowsModule) !== undefined)
    throw new InputError("--explain runs a job file on its own source. Leave out --from and --rows, or --explain.");
}

async function sourceAt(request: TrialRequest, rate: number): Promise<LiveSource> {
  const name = String(request.target);
  const offer = { ...request, rate, timeoutMs: request.plan.timeoutMs };
  if (request.serve) return { kind: "program", name: targetName(request), offer };
  if (isModule(name)) return { kind: "module", name, offer };
  return { kind: "job", name, job: await jobAt(await revised(await readJob(name), request.params), rate) };
}

/** `name` is that of the run's own folder. A run that fails costs only the explanation. */
export async function explainLimit(
  { request, confirmMs }: Subject,
  rate: number,
  name: string,
  { folder, signal, progress }: SearchRun,
): Promise<Diagnosis | undefined> {
  const options = { intervalMs: BRIEF_INTERVAL_MS, durationMs: Math.max(LEAST_MS, confirmMs), signal, progress };
  progress(`Watching it at ${formatNumber(rate)} rows/s`);
  try {
    const snapshots = await watchBriefly(await sourceAt(request, rate), join(folder, name), options);
    return diagnose(timelineOf(snapshots), [], { ...DEFAULT_GOAL, needRowsPerSecond: rate });
  } catch (thrown) {
    if (!(thrown instanceof InputError || thrown instanceof RunFailure)) throw thrown;
    progress(`There is no explanation. ${thrown.message}`);
    return undefined;
  }
}
