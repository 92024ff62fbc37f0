// What do metrics, tracing, checkpoints and monitoring cost the unpaced pipeline?
// Timed: a job of 5 s. Checked: its rows all arrived, and the feature really ran.
// A core's speed varies by more than these costs, so the plain job runs at the same time on the same core, and the
// cost is the difference in CPU time per row. All of the client thread's time is charged to the feature.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { benchmark } from "../../engine/mod.ts";
import { allowedCores, pin } from "../../engine/runtime/pinning.ts";
import { cpuMsByThread } from "../../engine/runtime/usage.ts";
import { sum } from "../../engine/stats/estimate.ts";
import { jobFrom } from "../../engine/stream/client/load_job.ts";
import type { JobResult } from "../../engine/stream/client/running_job.ts";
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
const threadCpuMs = ({ snapshot }: JobResult): number =>
  sum(snapshot.processes[0].threads.map(({ cpu_ms }) => cpu_ms ?? Number.NaN));

benchmark("FeatureCost", {
  params: { feature: Object.keys(FEATURES) },
  mode: "ss",
  unit: "s/op",
  forks: 5,
  warmupIterations: 0,
  iterations: 1,
  async setup({ feature }) {
    const sides = await Promise.all(
      ["none", feature].map(async (name) => ({
        ...(await startEngine(contentOf(name, "5s"))),
        warmup: await jobFrom(contentOf(name, "700ms")),
      })),
    );
    const warmed = await Promise.all(sides.map((side) => runJob({ ...side, job: side.warmup })));
    if (!pin(process.pid, allowedCores()[0])) throw new Error("this needs taskset, to share one core");
    return { feature, sides, warmed, folder: await mkdtemp(join(tmpdir(), "weir-features-")) };
  },
  async run({ feature, sides: [plain, featured], warmed, folder }, probe) {
    const clientMs = (): number => cpuMsByThread().get(process.pid) ?? Number.NaN;
    const before = clientMs();
    const options = {
      traceFile: join(folder, "traces"),
      checkpointFolder: feature === "checkpoints" ? await mkdtemp(join(folder, "c")) : undefined,
    };
    const running = await featured.engine.submit(featured.job, options);
    const monitor = setInterval(() => feature === "monitoring" && JSON.stringify(running.snapshot()), 1000);
    const results = await Promise.all([runJob(plain), running.done]).finally(() => clearInterval(monitor));
    const [base, own] = results.map(
      (result, at) =>
        (threadCpuMs(result) - threadCpuMs(warmed[at]) + at * (clientMs() - before)) / result.sample.processed_rows,
    );
    probe.metric("cpu_per_row_ratio", own / base, "ratio");
    return results;
  },
  check: ([plain, { sample, snapshot }], { feature }) =>
    plain.sample.complete &&
    sample.complete &&
    snapshot.traces.length > 0 === "tracing" in FEATURES[feature] &&
    (snapshot.checkpoints.completed ?? 0) >= 4 === (feature === "checkpoints") &&
    (snapshot.operators[1].subtasks[0].busy_ms !== null) === "observability" in FEATURES[feature],
  teardown: ({ sides, folder }) => Promise.all([...sides.map(stopEngine), rm(folder, { recursive: true })]),
});
