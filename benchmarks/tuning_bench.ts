// Does the classic advice help here? Each benchmark is a pair of jobs: `weir race Tuning --by advice` gives the ratios.
// Timed: a whole job. Checked: both jobs of a pair give the same digest.
import { benchmark } from "../engine/mod.ts";
import { digestOf } from "../engine/stream/client/job_sample.ts";
import { jobFrom } from "../engine/stream/client/load_job.ts";
import { PIPELINE, runJob, startEngine, stopEngine } from "./parts/environment.ts";

const ROWS = 1_000_000;
const source = { type: "generated", rows: ROWS };
const hash = { type: "copy_and_hash" };
const rare = { type: "filter", where: "key < 100" };
const map = (fields: object) => ({ type: "map", fields });
/** The digest reads every character, so the payload is left out of it. */
const output = (...fields: string[]) => ({ type: "project", fields });
const sink = { type: "measure", digest: true };

const PAIRS: Record<string, (followed: boolean) => object> = {
  filterEarly: (followed) => ({
    source,
    operators: [...(followed ? [rare, hash] : [hash, rare]), output("id", "hash")],
    sink,
  }),
  oneMap(followed) {
    const fields = [{ a: "value + 1" }, { b: "value * 2" }, { c: "key - value" }];
    const maps = followed ? [map(Object.assign({}, ...fields))] : fields.map(map);
    return { source, operators: [...maps, output("a", "b", "c")], sink };
  },
  narrowRows: (followed) => ({
    source: { ...source, fields: followed ? ["key", "value"] : undefined },
    operators: [{ ...output("key", "value"), own_thread: true }],
    sink,
  }),
  ownThreads: (followed) => ({
    source,
    operators: [
      { ...hash, operations: 512, parallelism: followed ? 2 : 1 },
      { ...output("id", "hash"), parallelism: followed ? 2 : 1 },
    ],
    sink: { ...sink, parallelism: followed ? 2 : 1 },
  }),
  // Paced, since a heartbeat buys latency. The quiet input's second row comes a second in, and is on time.
  heartbeat: (followed) => ({
    sources: [
      { name: "busy", type: "generated", fields: ["id"], rows: 50_000, rate: 50_000, event_time: "id" },
      { name: "quiet", type: "generated", fields: ["id"], rows: 2, rate: 1, event_time: "id * 60000" },
    ],
    operators: [
      { name: "side", input: "quiet", ...(followed ? { type: "heartbeat", after: "50ms" } : output("id")) },
      { type: "merge", input: ["busy", "side"] },
    ],
    sink,
  }),
};

for (const [name, contentOf] of Object.entries(PAIRS)) {
  benchmark(`TuningBenchmark.${name}`, {
    ...PIPELINE,
    params: { advice: ["ignored", "followed"] },
    limits: { advice: ["ignored", "followed"] },
    short: false,
    operationsPerInvocation: name === "heartbeat" ? 50_002 : ROWS,
    async setup({ advice }) {
      const bench = await startEngine(contentOf(advice === "followed"));
      // On an engine of its own, so that the measured threads' code is not shaped by the other job.
      const other = await startEngine(await jobFrom(contentOf(advice !== "followed")));
      return { ...bench, expected: digestOf(await runJob(other).finally(() => stopEngine(other))) };
    },
    run: (bench, probe) => runJob(bench, probe),
    check: (result, { expected }) => digestOf(result) === expected,
    teardown: (bench) => stopEngine(bench),
  });
}
