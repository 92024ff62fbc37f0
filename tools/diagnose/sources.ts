// Whatever is watched, as one stream of snapshots.
import { setTimeout as sleep } from "node:timers/promises";
import { InputError, messageOf } from "../../engine/base/errors.ts";
import { blankSnapshot, type Snapshot, snapshotSchema } from "../../engine/formats/recording.ts";
import { checked } from "../../engine/formats/stored.ts";
import { type Job, slotsNeeded } from "../../engine/job/job.ts";
import { flinkReader } from "../../engine/monitor/flink.ts";
import { type Client, httpClient } from "../../engine/monitor/http.ts";
import { type PrometheusOptions, prometheusReader } from "../../engine/monitor/prometheus.ts";
import { Engine } from "../../engine/stream/client/engine.ts";
import { revised } from "../../engine/stream/client/load_job.ts";
import type { RunOptions } from "../../engine/stream/client/run_options.ts";
import { type Offer, type WatchOptions, watchModule } from "./watch_module.ts";
import { type WatchedProgram, watchProgram } from "./watch_program.ts";

/** Which part of what a server or a recording has. */
type Selection = Omit<PrometheusOptions, "intervalMs">;

/** `name` holds no credentials. */
export type Source = { name: string } & (
  | { kind: "job"; job: Job }
  | { kind: "module"; offer: Offer }
  | { kind: "server"; address: string; headers: [name: string, value: string][]; selection: Selection }
  | ({ kind: "program" } & WatchedProgram)
  | { kind: "kafka"; address: string }
  | { kind: "recording"; selection: Selection }
);
export type LiveSource = Exclude<Source, { kind: "recording" }>;

export const isModule = (path: string): boolean => /\.[cm]?[jt]sx?$/i.test(path);

/** It is read at once, and not watched. */
export const isPast = (source: Source): boolean =>
  source.kind === "recording" || (source.kind === "server" && source.selection.sinceMs !== undefined);

/** A reader that has given nothing for this long when the watch ends has lost its source. */
const SILENT = { intervals: 5, leastMs: 5000 };

async function* polled(
  read: () => Promise<Snapshot[]>,
  { intervalMs, durationMs, signal, progress }: WatchOptions,
): AsyncGenerator<Snapshot> {
  const startMs = performance.now();
  let fault: string | undefined;
  let latest: { snapshot: Snapshot; atMs: number; pauseMs: number } | undefined;
  for (
    let turn = 0;
    turn * intervalMs <= (durationMs ?? Number.POSITIVE_INFINITY);
    turn = Math.max(turn + 1, Math.ceil((performance.now() - startMs) / intervalMs))
  ) {
    await sleep(Math.max(0, startMs + turn * intervalMs - performance.now()), null, { signal }).catch(() => {});
    if (signal.aborted) break;
    const snapshots = await read().catch((thrown) => {
      if (signal.aborted) return;
      if (fault === undefined) progress(`No answer, and still trying. ${messageOf(thrown)}`);
      fault = messageOf(thrown);
    });
    if (snapshots) fault = undefined;
    for (const snapshot of snapshots ?? []) {
      yield snapshot;
      if (snapshot.status === "finished" || snapshot.status === "failed") return;
      latest = {
        snapshot,
        atMs: performance.now(),
        pauseMs: snapshot.time_ms - (latest?.snapshot ?? snapshot).time_ms,
      };
    }
  }
  if (latest === undefined) {
    if (fault !== undefined) throw new InputError(fault);
    return;
  }
  const { snapshot, atMs, pauseMs } = latest;
  const silentMs = performance.now() - atMs;
  if (fault === undefined && silentMs < Math.max(SILENT.leastMs, SILENT.intervals * Math.max(intervalMs, pauseMs)))
    return;
  for (const afterMs of [1, silentMs])
    yield blankSnapshot(snapshot, Math.round(snapshot.time_ms + afterMs), fault ?? "No new samples came.");
}

/** Runs the job, with metrics and tracing on. `keepOutput` lets its rows run through at the end, rather than stopping at once. */
export async function* watchJob(
  job: Job,
  options: WatchOptions,
  runOptions: RunOptions & { keepOutput: boolean },
): AsyncGenerator<Snapshot> {
  const engine = new Engine(slotsNeeded(job));
  const running = await engine.submit(await revised(job, { observability: true, tracing: true }), runOptions);
  const ended = new AbortController();
  const outcome = running.done.finally(() => ended.abort());
  outcome.catch(() => {});
  try {
    yield* polled(async () => [running.snapshot()], {
      ...options,
      signal: AbortSignal.any([options.signal, ended.signal]),
    });
    if (running.snapshot().status !== "running") yield (await outcome).snapshot;
    else if (runOptions.keepOutput) await running.drain();
  } finally {
    await engine.close();
  }
}

/** Finds out what answers at an address. */
async function* watchServer(client: Client, selection: Selection, options: WatchOptions): AsyncGenerator<Snapshot> {
  const isPrometheus = (await client.get("/api/v1/query", { query: "1" }))?.status === "success";
  if (!isPrometheus && (selection.selector ?? selection.sinceMs) !== undefined)
    throw new InputError(`--selector and --since need Prometheus, and ${client.address} is not.`);
  if (isPrometheus) {
    const read = await prometheusReader(client, { ...selection, intervalMs: options.intervalMs });
    yield* selection.sinceMs === undefined ? polled(read, options) : await read();
  } else if ((await client.get("/jobs/overview"))?.jobs)
    yield* polled(await flinkReader(client, selection.job), options);
  else if (await client.get("/snapshot"))
    yield* polled(async () => [checked(snapshotSchema, await client.get("/snapshot"), client.address)], options);
  else
    throw new InputError(
      `Cannot watch ${client.address}: it is not Flink, Prometheus or run_job --listen. Check the address.`,
    );
}

async function* watchKafka(address: string, options: WatchOptions): AsyncGenerator<Snapshot> {
  const { kafkaReader } = await import("../../engine/monitor/kafka.ts");
  const { read, close } = await kafkaReader(address);
  try {
    yield* polled(read, options);
  } finally {
    await close();
  }
}

/** With its first source at this rate. */
export async function jobAt(job: Job, rate: number | undefined): Promise<Job> {
  const [first, ...others] = job.spec.sources;
  return rate === undefined ? job : revised(job, { sources: [{ ...first, rate }, ...others] });
}

/** A job file needs more to be said: see `watchJob`. */
export function watch(source: Exclude<LiveSource, { kind: "job" }>, options: WatchOptions): AsyncGenerator<Snapshot> {
  if (source.kind === "kafka") return watchKafka(source.address, options);
  if (source.kind === "program") return watchProgram(source, options);
  if (source.kind === "module") return watchModule(source.offer, options);
  return watchServer(httpClient(source.address, source.headers, options.signal), source.selection, options);
}
