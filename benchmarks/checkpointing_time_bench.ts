// How long does one checkpoint of a running job take?
// Timed: from its trigger until it is complete and on disk. Not timed: start-up, ramp-up, verifying and shutdown.
// Checked: the stored files match their manifest, and each checkpoint's source has begun and has not gone back.
import { execFileSync } from "node:child_process";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { deserialize } from "node:v8";
import { parseSizeBytes } from "../engine/base/quantity.ts";
import { benchmark } from "../engine/mod.ts";
import type { Coordinator } from "../engine/stream/checkpoints/coordinator.ts";
import { verified } from "../engine/stream/checkpoints/store.ts";
import { checkpointPath } from "../engine/stream/task/task_spec.ts";
import { startEngine, stopEngine } from "./parts/environment.ts";

benchmark("CheckpointingTimeBenchmark.checkpointSingleInput", {
  params: { recordSize: ["1b", "1kb"], parallelism: [2], offeredRatePerSecond: [50_000] },
  limits: {
    recordSize: ["1b", "1kb"],
    parallelism: { min: 1, max: 6, whole: true },
    offeredRatePerSecond: { min: 1000 },
  },
  mode: "avgt",
  unit: "s/op",
  background: true,
  async setup({ recordSize, parallelism, offeredRatePerSecond: rate }) {
    // A checkpoint's fsync waits behind whatever else the disk is writing, such as a fresh install's files.
    execFileSync("sync");
    const bench = await startEngine({
      parallelism,
      checkpoints: { interval: 0 },
      source: { type: "generated", rate, payload_size: parseSizeBytes(recordSize, "recordSize") },
      sink: { type: "measure", key: "key" },
    });
    const folder = await mkdtemp(join(tmpdir(), "weir-checkpoints-"));
    const running = await bench.engine.submit(bench.job, { checkpointFolder: folder });
    await sleep(200);
    return { ...bench, folder, coordinator: running.coordinator as Coordinator, position: -1 };
  },
  run: ({ coordinator }) => coordinator.trigger(),
  async check({ id }, state) {
    const path = checkpointPath(state.folder, id);
    const before = state.position;
    state.position = deserialize(await readFile(join(path, "task-0"))).position;
    return (await verified(path)).id === id && state.position >= Math.max(1, before);
  },
  teardown: (state) => stopEngine(state).then(() => rm(state.folder, { recursive: true })),
});
