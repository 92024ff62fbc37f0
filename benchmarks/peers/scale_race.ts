// Do time and memory grow no faster than the job needs? Each fork does one job, and reports its peak memory.
// Timed: that job. Checked: its rows or results are all there.
import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { benchmarkPlan } from "../../engine/load/trial/plan.ts";
import { TrialRun } from "../../engine/load/trial/trial.ts";
import { benchmark, type Probe } from "../../engine/mod.ts";
import { seededRandom } from "../../engine/stats/random.ts";
import { prepareTrial } from "../../engine/targets/request.ts";
import { comparisonDocument } from "../../reports/documents/comparison_document.ts";
import { compareReports, readReport } from "../../reports/mod.ts";
import { toTerminal } from "../../reports/render/terminal.ts";
import { runJob, startEngine, stopEngine } from "../parts/environment.ts";
import { ORDERS, ordersFile, ordersJob, trueOutcome } from "./orders_file.ts";

function scale(
  name: string,
  sizes: string[],
  prepare: (size: string, folder: string) => Promise<(probe: Probe) => Promise<boolean>>,
  nodeArgs: string[] = [],
): void {
  benchmark(`Scale.${name}`, {
    params: { size: sizes },
    nodeArgs,
    mode: "ss",
    unit: "s/op",
    warmupIterations: 0,
    iterations: 1,
    timeoutMs: 300_000,
    async setup({ size }) {
      const folder = mkdtempSync(join(tmpdir(), "weir-scale-"));
      return { folder, work: await prepare(size, folder) };
    },
    async run({ work }, probe) {
      const sound = await work(probe);
      probe.metric("peak_memory", process.resourceUsage().maxRSS / 1024, "MiB");
      return sound;
    },
    check: (sound) => sound,
    teardown: ({ folder }) => rmSync(folder, { recursive: true }),
  });
}

const times = (size: string): number => (size === "10x" ? 10 : 1);

async function job(content: object, rows: number): Promise<() => Promise<boolean>> {
  const bench = await startEngine(content);
  return async () => (await runJob(bench).finally(() => stopEngine(bench))).sample.checksum === rows;
}

/** A sink whose checksum is the number of rows. */
const counted = { operators: [{ type: "map", fields: { one: 1 } }], sink: { type: "measure", checksum: "one" } };

scale("pipeline", ["1x", "10x", "overload"], (size) => {
  const rows = 1_000_000 * (size === "1x" ? 1 : 10);
  const source = { type: "generated", rows, rate: size === "overload" ? 1e9 : 600_000 };
  return job(
    {
      parallelism: 4,
      source,
      ...counted,
      operators: [{ type: "copy_and_hash", own_thread: true }, ...counted.operators],
    },
    rows,
  );
});

scale("windows", ["1x", "10x"], (size) => {
  const source = { type: "generated", rows: 3_000_000 * times(size), keys: 10_000, event_time: "id / 100" };
  const operators = [{ type: "aggregate", key: "key", window: "1s", aggregates: { rows: "count()" } }];
  return job({ source, operators, sink: { type: "measure", checksum: "rows" } }, source.rows);
});

/** Every row is held until the input ends. */
const held = (name: string, rows: number, more?: object) => ({
  name,
  type: "generated",
  rows,
  fields: ["id"],
  event_time: "id",
  max_delay: "1h",
  ...more,
});

for (const [state, name, rows] of [
  ["memory", "", 50_000],
  ["disk", "OnDisk", 5000],
] as const) {
  scale(`openWindows${name}`, ["1x", "10x"], (size) => {
    const source = held("source", rows * times(size));
    const operators = [{ type: "aggregate", window: "1ms", aggregates: { rows: "count()" }, cache: "200kb" }];
    return job({ state, source, operators, sink: { type: "measure", checksum: "rows" } }, source.rows);
  });

  scale(`gatherQueue${name}`, ["1x", "10x"], (size) => {
    const sources = [held("a", 2 * rows * times(size)), held("b", 1)];
    const gather = { type: "gather", input: ["a", "b"], key: 0, cache: "200kb" };
    return job({ state, sources, ...counted, operators: [gather, ...counted.operators] }, sources[0].rows);
  });
}

/** The rows come shuffled, and take twice the heap that is allowed. */
scale(
  "mergeOnDisk",
  ["1x", "10x"],
  (size) => {
    const wide = { fields: ["id", "payload"], payload_size: 1000, event_time: "(id * 7919) % 300007" };
    const sources = [held("a", 30_000 * times(size), wide), held("b", 1, wide)];
    const operators = [{ type: "merge", input: ["a", "b"], cache: "8mb" }, ...counted.operators];
    return job({ state: "disk", memory: "50mb", sources, ...counted, operators }, sources[0].rows + 1);
  },
  ["--max-old-space-size=150"],
);

scale("diskState", ["10x"], async () => {
  const budgetBytes = 16 * 2 ** 20;
  const entries = 160 * 1024;
  const bench = await startEngine({
    state: "disk",
    memory: budgetBytes,
    source: { type: "generated", rows: 2 * entries, payload_size: 1024 },
    operators: [
      {
        type: "table",
        key: `id % ${entries}`,
        operation: `id < ${entries} ? "insert" : "lookup"`,
        values: "payload",
        cache: "1gb",
      },
    ],
    sink: { type: "measure", checksum: "found" },
  });
  return async (probe) => {
    const running = await bench.engine.submit(bench.job);
    let peakBytes = 0;
    const watch = setInterval(
      () => (peakBytes = Math.max(peakBytes, running.snapshot().processes[0].memory_used_bytes ?? 0)),
      20,
    );
    const { sample } = await running.done.finally(() => stopEngine(bench).then(() => clearInterval(watch)));
    probe.metric("peak_cache", peakBytes / budgetBytes, "of the budget");
    return sample.checksum === entries;
  };
});

scale("orders", ["1x", "10x"], async (size) => {
  const count = (ORDERS / 2) * times(size);
  const path = ordersFile("csv", count);
  const expected = trueOutcome(count);
  const bench = await startEngine(ordersJob("csv", path));
  return async () => {
    const { sample } = await runJob(bench).finally(() => stopEngine(bench));
    return `${sample.processed_rows} ${sample.checksum}` === expected;
  };
});

scale("replay", ["1x", "10x"], async (size, folder) => {
  const path = join(folder, "rows.csv");
  const rowCount = 200_000 * times(size);
  writeFileSync(path, "id,city,price\n");
  for (let from = 0; from < rowCount; from += 1000)
    appendFileSync(path, Array.from({ length: 1000 }, (_, at) => `${from + at},city ${at},${at / 4}\n`).join(""));
  const plan = benchmarkPlan();
  async function* target(rows: AsyncIterable<unknown>): AsyncGenerator<unknown> {
    yield* rows;
  }
  const trial = await prepareTrial({
    target,
    params: {},
    plan,
    rates: [0, 0],
    rowCount,
    warmupMs: 0,
    payloadSize: 0,
    from: { path, options: {} },
  });
  return async () => (await new TrialRun(plan, trial).run(trial.open)).counts.unique === rowCount;
});

scale("regressionReport", ["1x", "10x"], async (size, folder) => {
  const random = seededRandom(1);
  const count = 1000 * times(size);
  const paths = ["a.json", "b.json"].map((name) => join(folder, name));
  const resultOf = (_: unknown, at: number) => {
    const rawData = [0, 1, 2].map(() => [0, 1, 2, 3, 4].map(() => 100 + random()));
    return { benchmark: `B.m${at}`, mode: "thrpt", primaryMetric: { score: 100.5, scoreUnit: "ops/s", rawData } };
  };
  for (const path of paths) writeFileSync(path, JSON.stringify(Array.from({ length: count }, resultOf)));
  return async () => {
    const baseline = await readReport(paths[0]);
    const candidate = await readReport(paths[1]);
    const text = toTerminal(comparisonDocument(compareReports(baseline, candidate), { baseline, candidate }));
    return text.match(/^B\.m\d+ .* equivalent$/gm)?.length === count;
  };
});
