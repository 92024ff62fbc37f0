// How do the cache's size and the keys' skew change the throughput and miss rate of state on disk?
// Timed: a whole job that writes and looks up a table in RocksDB. Checked: its digest equals that of a run in memory.
import { benchmark } from "../engine/mod.ts";
import { digestOf } from "../engine/stream/client/job_sample.ts";
import { jobFrom } from "../engine/stream/client/load_job.ts";
import { PIPELINE, runJob, startEngine, stopEngine } from "./parts/environment.ts";

benchmark("StateBenchmark.table", {
  ...PIPELINE,
  params: { cache: ["1mb", "8mb", "64mb"], skew: [0, 0.9], rows: [200_000] },
  limits: { skew: { min: 0, max: 0.999 }, rows: { min: 1000, whole: true } },
  short: false,
  warmupIterations: 1,
  iterations: 3,
  operationsPerInvocation: ({ rows }) => rows,
  async setup({ cache, skew, rows }) {
    const content = {
      source: { type: "generated", rows, skew, keys: 50_000, payload_size: 100 },
      operators: [
        { type: "table", key: "key", operation: 'id % 2 ? "lookup" : "upsert"', values: ["value", "payload"], cache },
      ],
      sink: { type: "measure", digest: true },
    };
    const bench = await startEngine({ ...content, state: "disk" });
    return { ...bench, expected: digestOf(await runJob({ ...bench, job: await jobFrom(content) })) };
  },
  async run(bench, probe) {
    const result = await runJob(bench, probe);
    const [{ cache_lookups, cache_misses }] = result.snapshot.operators[1].subtasks;
    probe.metric("miss_rate", (100 * Number(cache_misses)) / Number(cache_lookups), "%");
    return result;
  },
  check: (result, { expected }) => digestOf(result) === expected,
  teardown: (bench) => stopEngine(bench),
});
