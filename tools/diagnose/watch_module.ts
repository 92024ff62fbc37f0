// Drives a module at one rate in a process of its own, and hands on the snapshots of its stages.
import { PassThrough } from "node:stream";
import { RunFailure } from "../../engine/base/errors.ts";
import type { Snapshot } from "../../engine/formats/recording.ts";
import { benchmarkPlan } from "../../engine/load/trial/plan.ts";
import { hostedTrial } from "../../engine/targets/hosted_trial.ts";
import type { TrialRequest } from "../../engine/targets/request.ts";

/** The trial is planned to last this long, and is stopped from outside. */
export const ENDLESS_MS = 365 * 86_400_000;

export interface WatchOptions {
  intervalMs: number;
  durationMs: number | undefined;
  signal: AbortSignal;
  progress(line: string): void;
}

/** The module and its rows. */
export type Offer = Omit<TrialRequest, "plan" | "warmupMs" | "rates"> & { rate: number; timeoutMs: number };

/** However far it falls behind, the offer goes on. */
export function watchRequest({ rate, timeoutMs, ...rows }: Offer, intervalMs: number): TrialRequest {
  const plan = { ...benchmarkPlan(ENDLESS_MS, false), timeoutMs, giveUpMs: ENDLESS_MS };
  return { ...rows, plan, rates: [rate, rate], warmupMs: 0, poissonSeed: undefined, watchIntervalMs: intervalMs };
}

export async function* watchModule(
  offer: Offer,
  { intervalMs, durationMs, signal }: WatchOptions,
): AsyncGenerator<Snapshot> {
  const snapshots = new PassThrough({ objectMode: true });
  const enough = new AbortController();
  const trial = hostedTrial(watchRequest(offer, intervalMs), AbortSignal.any([signal, enough.signal]), {
    onSnapshot: (snapshot) => snapshots.write(snapshot),
  });
  const ended = trial.catch(() => {}).then(() => snapshots.writable && snapshots.end());
  snapshots.on("error", () => {});
  let endMs: number | undefined;
  try {
    for await (const snapshot of snapshots as AsyncIterable<Snapshot>) {
      yield snapshot;
      endMs ??= snapshot.time_ms + (durationMs ?? Number.POSITIVE_INFINITY);
      if (snapshot.time_ms + intervalMs / 2 >= endMs) break;
    }
  } finally {
    enough.abort();
    await ended;
  }
  const { failure } = (await trial).sample;
  if (failure) throw new RunFailure(`${offer.target} failed: ${failure}`);
}
