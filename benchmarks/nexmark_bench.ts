// How fast does the engine run four Nexmark queries, beside a hand-written loop for each?
// Timed: generating the events and running the query to its end. Checked: the count and checksum of the loop's rows.
import { fileURLToPath } from "node:url";
import { benchmark } from "../engine/mod.ts";
import { readJob, revised } from "../engine/stream/client/load_job.ts";
import { PIPELINE, runJob, startEngine, stopEngine } from "./parts/environment.ts";
import { LOOPS } from "./parts/nexmark_loops.ts";

const SUMMED: Record<string, string> = { q1: "price", q2: "price", q5: "bids", q8: "person" };

function byHand(query: string, events: number): { processed_rows: number; checksum: number | null } {
  const field = SUMMED[query];
  let rows = 0;
  let sum = 0;
  LOOPS[query](events, (row) => {
    rows++;
    sum = (sum + (row[field] | 0)) | 0;
  });
  return { processed_rows: rows, checksum: sum >>> 0 };
}

for (const query of Object.keys(LOOPS)) {
  benchmark(`NexmarkBenchmark.${query}`, {
    ...PIPELINE,
    params: { runner: ["engine"], parallelism: [1], state: ["memory"], events: [2_000_000] },
    limits: {
      runner: ["loop", "engine"],
      parallelism: { min: 1, max: 4, whole: true },
      state: ["memory", "disk"],
      events: { min: 1000, max: 2 ** 30, whole: true },
    },
    short: false,
    warmupTimeMs: 700,
    operationsPerInvocation: ({ events }) => events,
    async setup({ runner, parallelism, state, events }) {
      const job = await readJob(fileURLToPath(new URL(`../fixtures/jobs/nexmark/${query}.yaml`, import.meta.url)));
      const sources = [{ ...job.spec.sources[0], rows: events }];
      const sinks = [{ type: "measure", input: job.spec.sinks[0].input, checksum: SUMMED[query] }];
      const bench =
        runner === "engine" ? await startEngine(await revised(job, { parallelism, state, sources, sinks })) : undefined;
      return { bench, events, expected: byHand(query, events) };
    },
    run: async ({ bench, events }) => (bench ? (await runJob(bench)).sample : byHand(query, events)),
    check: (got, { expected }) => got.processed_rows === expected.processed_rows && got.checksum === expected.checksum,
    teardown: ({ bench }) => bench && stopEngine(bench),
  });
}
