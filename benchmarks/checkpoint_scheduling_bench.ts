// How late does a checkpoint's trigger run, with a scheduler for each pipeline and with one for all?
// Timed: from a task falling due to its running. The other pipelines' triggers hold their thread meanwhile.
// Checked: no task runs early, and every pipeline's trigger has fired before the clock starts.
import { setTimeout as sleep } from "node:timers/promises";
import { benchmark } from "../engine/mod.ts";
import { seededRandom } from "../engine/stats/random.ts";
import { probeDelayUs, startFleet, stopFleet } from "./parts/scheduler_fleet.ts";

benchmark("CheckpointSchedulingBenchmark.triggerDelay", {
  params: {
    model: ["perPipeline", "shared"],
    pipelineNum: [1, 10, 100, 500],
    checkpointIntervalMillis: [1000],
    triggerBodyMicros: [0, 500],
  },
  limits: {
    model: ["perPipeline", "shared"],
    pipelineNum: { min: 1, max: 10_000, whole: true },
    checkpointIntervalMillis: { min: 10, max: 30_000 },
    triggerBodyMicros: { min: 0, max: 100_000 },
  },
  short: false,
  mode: "sample",
  unit: "us/op",
  background: true,
  async setup({ model, pipelineNum, checkpointIntervalMillis, triggerBodyMicros }) {
    const fleet = await startFleet(pipelineNum, model === "shared", checkpointIntervalMillis * 1000, triggerBodyMicros);
    while (fleet.fired.includes(0)) await sleep(10);
    return { ...fleet, random: seededRandom(1), turn: 0 };
  },
  async run(fleet, probe) {
    const { threads, random, addedBytes } = fleet;
    // A random moment, so that the probes do not fall into step with the triggers.
    const delayUs = await probeDelayUs(threads[fleet.turn++ % threads.length], 1000 + 2000 * random());
    probe.duration(delayUs * 1000);
    probe.metric("threads", threads.length, "threads");
    probe.metric("memory", addedBytes / 2 ** 20, "MiB");
    return delayUs;
  },
  check: (delayUs) => delayUs >= 0,
  teardown: (fleet) => stopFleet(fleet),
});
