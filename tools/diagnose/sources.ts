// Whatever is watched, as one stream of snapshots.
import { setTimeout as sleep } from "node:timers/promises";
import { InputError, messageOf } from "../../engine/base/errors.ts";
import { type Snapshot, snapshotSchema } from "../../engine/formats/recording.ts";
import { checked } from "../../engine/formats/stored.ts";
import { type Job, slotsNeeded } from "../../engine/job/job.ts";
import { flinkReader } from "../../engine/monitor/flink.ts";
import type { Client } from "../../engine/monitor/http.ts";
import { type PrometheusOptions, prometheusReader } from "../../engine/monitor/prometheus.ts";
import { Engine } from "../../engine/stream/client/engine.ts";
import { revised } from "../../engine/stream/client/load_job.ts";
import type { RunOptions } from "../../engine/stream/client/run_options.ts";
import { progress } from "../cli/tool.ts";

export interface Pace {
  intervalMs: number;
  durationMs: number | undefined;
  signal: AbortSignal;
}

async function* polled(
  read: () => Promise<Snapshot[]>,
  { intervalMs, durationMs, signal }: Pace,
): AsyncGenerator<Snapshot> {
  const startMs = performance.now();
  let away = false;
  for (
    let turn = 0;
    turn * intervalMs <= (durationMs ?? Number.POSITIVE_INFINITY);
    turn = Math.max(turn + 1, Math.ceil((performance.now() - startMs) / intervalMs))
  ) {
    await sleep(Math.max(0, startMs + turn * intervalMs - performance.now()), null, { signal }).catch(() => {});
    if (signal.aborted) return;
    const snapshots = await read().catch((thrown) => {
      if (!away && !signal.aborted) progress(`No answer, and still trying. ${messageOf(thrown)}`);
    });
    away = !snapshots;
    for (const snapshot of snapshots ?? []) {
      yield snapshot;
      if (snapshot.status === "finished" || snapshot.status === "failed") return;
    }
  }
}

/** Runs the job, with metrics and tracing on. `keepOutput` lets its rows run through at the end, rather than stopping at once. */
export async function* watchJob(
  job: Job,
  pace: Pace,
  options: RunOptions & { keepOutput: boolean },
): AsyncGenerator<Snapshot> {
  const engine = new Engine(slotsNeeded(job));
  const running = await engine.submit(await revised(job, { observability: true, tracing: true }), options);
  const ended = new AbortController();
  const outcome = running.done.finally(() => ended.abort());
  outcome.catch(() => {});
  try {
    yield* polled(async () => [running.snapshot()], { ...pace, signal: AbortSignal.any([pace.signal, ended.signal]) });
    if (running.snapshot().status !== "running") yield (await outcome).snapshot;
    else if (options.keepOutput) await running.drain();
  } finally {
    await engine.close();
  }
}

/** Finds out what answers at an address. */
export async function* watchServer(
  client: Client,
  pace: Pace,
  options: Omit<PrometheusOptions, "intervalMs">,
): AsyncGenerator<Snapshot> {
  const isPrometheus = (await client.get("/api/v1/query", { query: "1" }))?.status === "success";
  if (!isPrometheus && (options.selector ?? options.sinceMs) !== undefined)
    throw new InputError(`--selector and --since need Prometheus, and ${client.address} is not.`);
  if (isPrometheus) {
    const read = await prometheusReader(client, { ...options, intervalMs: pace.intervalMs });
    yield* options.sinceMs === undefined ? polled(read, pace) : await read();
  } else if ((await client.get("/jobs/overview"))?.jobs) yield* polled(await flinkReader(client, options.job), pace);
  else if (await client.get("/snapshot"))
    yield* polled(async () => [checked(snapshotSchema, await client.get("/snapshot"), client.address)], pace);
  else
    throw new InputError(
      `Cannot watch ${client.address}: it is not Flink, Prometheus or run_job --listen. Check the address.`,
    );
}
