// What do metrics, tracing, checkpoints and monitoring cost the unpaced pipeline?
// Timed: a job of 5 s. Checked: its rows all arrived, and the feature really ran.
// A core's speed varies by more than these costs, so `make peers` runs the plain job at the same time on the same core.
// The score is the CPU time of all threads for each row.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { benchmark } from "../../engine/mod.ts";
import { jobFrom } from "../../engine/stream/client/load_job.ts";
import { runJob, startEngine, stopEngine } from "../parts/environment.ts";

const FEATURES: Record<string, object> = {
  none: {},
  metrics: { observability: true },
  tracing: { tracing: true },
  checkpoints: { checkpoints: { interval: "1s" } },
  monitoring: { observability: true, tracing: true },
};

const contentOf = (feature: string, duration: string): object => ({
  ...FEATURES[feature],
  source: { type: "generated", duration },
  operators: [{ type: "copy_and_hash" }],
  sink: { type: "measure" },
});

benchmark("FeatureCost", {
  params: { feature: Object.keys(FEATURES) },
  mode: "ss",
  unit: "ns/row",
  warmupIterations: 0,
  iterations: 1,
  async setup({ feature }) {
    const bench = await startEngine(contentOf(feature, "5s"));
    await runJob({ ...bench, job: await jobFrom(contentOf(feature, "700ms")) });
    return { feature, bench, folder: await mkdtemp(join(tmpdir(), "weir-features-")) };
  },
  async run({ feature, bench, folder }, probe) {
    const options = {
      traceFile: join(folder, "traces"),
      checkpointFolder: feature === "checkpoints" ? await mkdtemp(join(folder, "c")) : undefined,
    };
    const running = await bench.engine.submit(bench.job, options);
    const monitor = setInterval(() => feature === "monitoring" && JSON.stringify(running.snapshot()), 1000);
    const result = await running.done.finally(() => clearInterval(monitor));
    probe.duration(result.sample.cpu_time_ns_per_row ?? Number.NaN);
    return result;
  },
  check({ sample, snapshot }, { feature }) {
    const ran = {
      tracing: snapshot.traces.length > 0,
      checkpoints: (snapshot.checkpoints.completed ?? 0) >= 4,
      observability: snapshot.operators[1].subtasks[0].busy_ms !== null,
    };
    const isAsked = (setting: string): boolean => setting in FEATURES[feature];
    return sample.complete && Object.entries(ran).every(([setting, didRun]) => didRun === isAsked(setting));
  },
  teardown: ({ bench, folder }) => Promise.all([stopEngine(bench), rm(folder, { recursive: true })]),
});

// The same score for `PipelineBenchmark`'s paced job, with and without a boundary between threads.
benchmark("BoundaryCost", {
  params: { contender: ["oneChain", "boundary"] },
  mode: "ss",
  unit: "ns/row",
  background: true,
  warmupIterations: 2,
  iterations: 2,
  setup: ({ contender }) =>
    startEngine({
      parallelism: 4,
      source: { type: "generated", rows: 1_000_000, rate: 600_000 },
      operators: [{ type: "copy_and_hash", own_thread: contender === "boundary" }],
      sink: { type: "measure" },
    }),
  async run(bench, probe) {
    const { sample } = await runJob(bench);
    probe.duration(sample.cpu_time_ns_per_row ?? Number.NaN);
    return sample;
  },
  check: ({ complete }) => complete,
  teardown: stopEngine,
});
