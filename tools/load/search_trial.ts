// Runs one trial of a search, and keeps it.

import { join } from "node:path";
import { accepting } from "../../engine/base/doubt.ts";
import { isAddress } from "../../engine/base/url.ts";
import type { Trial } from "../../engine/formats/capacity.ts";
import { creepOf } from "../../engine/load/search/judgement.ts";
import { msForRareRoutes, type NextTrial } from "../../engine/load/search/next_trial.ts";
import { loosestLimitMs, TIMEOUTS_FOR_LEFTOVERS } from "../../engine/load/trial/plan.ts";
import type { Outcome } from "../../engine/targets/hosted_trial.ts";
import type { TrialRequest } from "../../engine/targets/request.ts";
import { outcomeOf } from "../../reports/documents/capacity_document.ts";
import { formatDurationMs, formatNumber } from "../../reports/render/numbers.ts";
import { SHARD_FILE } from "./read_shards.ts";

/** A trial whose latency is this far past the objective has its answer. */
const GIVE_UP = { objectives: 1.2, graceMs: 200 };
const LAST_ROWS_MS = 500;

/** What is searched. */
export interface Subject {
  request: TrialRequest;
  /** The length of a long trial. */
  confirmMs: number;
  /** Which trials may last longer for a rare route, since the user has not set their length. */
  mayLengthen?: { short: boolean; long: boolean };
}

interface Keeping {
  keepJson(path: string, value: unknown): Promise<void>;
  keepText(path: string, content: string): Promise<void>;
}

/** What a search needs of its tool. */
export interface SearchRun extends Keeping {
  folder: string;
  signal: AbortSignal;
  /** The codes of the doubts that only note. */
  accepted: string[];
  progress(line: string): void;
  runTrial(request: TrialRequest, label: string): Promise<Outcome>;
}

export async function saveTrial(
  folder: string,
  { sample, log, shard }: Outcome,
  { keepJson, keepText }: Keeping,
): Promise<void> {
  await keepJson(join(folder, "pipeline_sample.json"), sample);
  await keepText(join(folder, "latency.hlog"), String(log));
  if (shard) await keepJson(join(folder, SHARD_FILE), shard);
}

/** `name` is that of the trial's own folder. Returns undefined if it was interrupted. */
export async function searchTrial(
  { request, confirmMs, mayLengthen }: Subject,
  { rate, purpose }: NextTrial,
  name: string,
  run: SearchRun,
  earlier: Trial[] = [],
): Promise<Trial | undefined> {
  const isLong = purpose === "confirm";
  const length = isLong ? "long" : "short";
  const usualMs = isLong ? confirmMs : (request.plan.durationMs ?? 0);
  const durationMs = mayLengthen?.[length] ? Math.max(usualMs, msForRareRoutes(earlier, rate, length)) : usualMs;
  // What is left in a target that ends with the trial needs no draining.
  const ownProcess = !isAddress(String(request.target)) && request.serve === undefined;
  const giveUpMs = GIVE_UP.objectives * loosestLimitMs(request.plan) + GIVE_UP.graceMs;
  const plan = {
    ...request.plan,
    durationMs,
    giveUpMs,
    drainMs: ownProcess ? giveUpMs + LAST_ROWS_MS : request.plan.drainMs,
    stopEarly: true,
    leftoversMs: TIMEOUTS_FOR_LEFTOVERS * request.plan.timeoutMs,
  };
  const label = `the trial at ${formatNumber(rate)} rows/s`;
  const outcome = await run.runTrial({ ...request, plan, rates: [rate, rate] }, label);
  if (run.signal.aborted) return undefined;
  const { sample } = outcome;
  sample.warnings &&= accepting(sample.warnings, run.accepted);
  const own = join("trials", name);
  await saveTrial(join(run.folder, own), outcome, run);
  const creep = isLong && sample.keeps_up ? creepOf(sample, durationMs) : undefined;
  const trial: Trial = {
    rate_rows_per_second: rate,
    duration_ms: durationMs,
    purpose,
    folder: own,
    sample,
    keeps_up: sample.keeps_up === true && creep === undefined,
    driver_limited: sample.driver_limited,
    reason: creep ?? sample.reason ?? null,
  };
  run.progress(`${formatNumber(rate).padStart(10)} rows/s for ${formatDurationMs(durationMs)}: ${outcomeOf(trial)}`);
  return trial;
}
