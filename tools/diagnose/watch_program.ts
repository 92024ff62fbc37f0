// Runs a command with the probe in it, by itself or as a server under load, and gives its snapshots.
import { setTimeout as sleep } from "node:timers/promises";
import { RunFailure } from "../../engine/base/errors.ts";
import type { Snapshot } from "../../engine/formats/recording.ts";
import { LAST_WORDS_CHARACTERS } from "../../engine/load/trial/link.ts";
import { programReader } from "../../engine/monitor/program/program_reader.ts";
import { guardGroup, type ProcessOptions, startProcess } from "../../engine/runtime/process.ts";
import { masked } from "../../engine/targets/http_requests.ts";
import { Serving } from "../load/serving.ts";
import { ENDLESS_MS, type Offer, type WatchOptions, watchRequest } from "./watch_module.ts";

/** A load opens gently, which shows how long a round trip takes without it. */
export const CALM = { ms: 2000, share: 0.1, leastRate: 10 };

type Place = Pick<ProcessOptions, "cwd" | "env">;

/** A server has an `offer`, whose `serve` is the command. */
export type WatchedProgram = { name: string; place?: Place } & ({ command: string } | { offer: Offer });

async function* every(read: () => Snapshot, ended: AbortSignal, options: WatchOptions): AsyncGenerator<Snapshot> {
  const signal = AbortSignal.any([ended, options.signal]);
  const endMs = performance.now() + (options.durationMs ?? Number.POSITIVE_INFINITY);
  for (yield read(); !signal.aborted && performance.now() < endMs; yield read())
    await sleep(options.intervalMs, null, { signal }).catch(() => {});
}

async function* watchCommand(name: string, command: string, options: WatchOptions): AsyncGenerator<Snapshot> {
  const { env, read } = await programReader(name);
  const child = startProcess("sh", ["-c", command], { env, stdio: ["ignore", "pipe", "pipe"] });
  guardGroup(child.process);
  const ended = new AbortController();
  void child.exited.then(() => ended.abort());
  try {
    yield* every(() => read(child.process.pid), ended.signal, options);
    if (!ended.signal.aborted) return;
    const { code, signal } = await child.exited;
    const last = { ...read(undefined), time_ms: Date.now() + 1 };
    if (code === 0) return yield { ...last, status: "finished" };
    options.progress(masked(child.outputTail(), []).trim().slice(-LAST_WORDS_CHARACTERS));
    yield { ...last, status: "failed", failure: `it ended with ${signal ?? `exit code ${code}`}` };
  } finally {
    await child.stop();
  }
}

async function* watchServed(name: string, offer: Offer, place: Place, options: WatchOptions): AsyncGenerator<Snapshot> {
  const { env, read } = await programReader(name, offer.routes);
  const { rate } = offer;
  const calmRate = Math.min(rate, Math.max(CALM.leastRate, CALM.share * rate));
  const steps = [
    { from: calmRate, to: calmRate, durationMs: CALM.ms },
    { from: rate, to: rate, durationMs: ENDLESS_MS - CALM.ms },
  ];
  const usual = watchRequest(offer, options.intervalMs);
  const request = { ...usual, rates: undefined, plan: { ...usual.plan, steps } };
  const enough = new AbortController();
  const signal = AbortSignal.any([options.signal, enough.signal]);
  const serving = new Serving(signal, options.progress, { ...place, env: { ...place.env, ...env } });
  try {
    const pid = await serving.ready(request);
    const trial = serving.trial(request).finally(() => enough.abort());
    trial.catch(() => {});
    yield* every(() => read(pid), signal, options);
    enough.abort();
    const { failure } = (await trial).sample;
    if (failure) throw new RunFailure(`${name} failed: ${failure}`);
  } finally {
    enough.abort();
    await serving.stop();
  }
}

export function watchProgram(program: WatchedProgram, options: WatchOptions): AsyncGenerator<Snapshot> {
  return "command" in program
    ? watchCommand(program.name, program.command, options)
    : watchServed(program.name, program.offer, program.place ?? {}, options);
}
