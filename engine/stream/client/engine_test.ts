// Jobs through the client and the parser, against plain batch implementations.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { handLoop } from "../../../benchmarks/parts/work.ts";
import { between } from "../../../testing/checks.ts";
import { nexmarkTruth } from "../../../testing/nexmark_truth.ts";
import { ROOT, scratch } from "../../../testing/project.ts";
import { Engine } from "./engine.ts";
import { jobFrom, readJob, revised } from "./load_job.ts";

const engine = new Engine(16);
test.after(() => engine.close());

const lines = (rows) => rows.map((row) => JSON.stringify(row));
const run = async (job, options) => (await engine.submit(job, options)).done;
const readOutput = (folder) => readFileSync(join(folder, "out.ndjson"), "utf8").split("\n").filter(Boolean);

/** Each table of rows becomes a source with the event time `t`. */
async function outputOf(tables, operators, settings = {}, maxDelay = "1h") {
  const folder = scratch(
    Object.fromEntries(Object.entries(tables).map(([name, rows]) => [name, lines(rows).join("\n")])),
  );
  const sources = Object.keys(tables).map((name) => ({
    name,
    type: "ndjson",
    path: name,
    event_time: "t",
    max_delay: maxDelay,
  }));
  const { snapshot } = await run(
    await jobFrom(
      { batch_rows: 7, ...settings, sources, operators, sink: { type: "ndjson", path: "out.ndjson" } },
      folder,
    ),
  );
  return { rows: readOutput(folder), snapshot };
}
const sameRows = ({ rows }, expected) => assert.equal(rows.toSorted(), lines(expected).sort());
const table = fc.array(
  fc.record(
    { t: fc.nat(99), k: fc.constantFrom("a", "b", "é/\u4e16"), v: fc.integer({ min: -9, max: 9 }) },
    { noNullPrototype: true },
  ),
  { minLength: 1, maxLength: 40 },
);
const holds = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 1, numRuns: 8 });

test("the same seed gives the hand-written loop's checksum at any parallelism, fused or exchanged", async () => {
  for (const [parallelism, own] of [
    [1, {}],
    [3, {}],
    [2, { own_thread: true }],
    [2, { key: "key", parallelism: 3 }],
  ]) {
    const { sample } = await run(
      await jobFrom({
        parallelism,
        source: { type: "generated", rows: 50_001 },
        operators: [{ type: "copy_and_hash", ...own }],
        sink: { type: "measure" },
      }),
    );
    assert.equal(
      [sample.checksum, sample.processed_rows, sample.complete, sample.event_time_latency_p99_ms],
      [handLoop(50_001), 50_001, true, null],
    );
  }
});

test("any value crosses a channel unchanged", () =>
  holds(
    fc.array(fc.record({ t: fc.constant(0), x: fc.jsonValue(), s: fc.string({ unit: "binary" }) }), {
      minLength: 1,
      maxLength: 60,
    }),
    async (rows) => {
      assert.equal(
        (await outputOf({ rows }, [{ type: "filter", where: true, own_thread: true }], { channel_rows: 3 })).rows,
        lines(rows),
      );
    },
  ));

for (const state of ["memory", "disk"]) {
  const [settings, cache] = [{ state, parallelism: 2 }, "600"];

  test(`in ${state}, tumbling and sliding aggregates equal a batch's`, () =>
    holds(table, fc.constantFrom(10, 30), async (rows, slide) => {
      const expected = [];
      for (let start = slide - 30; start < 100; start += slide) {
        for (const k of new Set(rows.map((row) => row.k))) {
          const values = rows.filter((row) => row.k === k && row.t >= start && row.t < start + 30).map(({ v }) => v);
          const total = values.reduce((sum, v) => sum + v, 0);
          if (values.length > 0)
            expected.push({
              k,
              window_start: start,
              window_end: start + 30,
              n: values.length,
              total,
              least: Math.min(...values),
              most: Math.max(...values),
              mean: total / values.length,
            });
        }
      }
      const aggregates = { n: "count()", total: "sum(v)", least: "min(v)", most: "max(v)", mean: "avg(v)" };
      sameRows(
        await outputOf(
          { rows },
          [{ type: "aggregate", key: "k", window: "30ms", slide: `${slide}ms`, aggregates, cache }],
          settings,
        ),
        expected,
      );
    }));

  test(`in ${state}, a join, a gather and a merge equal a batch's`, () =>
    holds(table, table, async (a, b) => {
      const paired = (x, y) => ({
        t: x?.t ?? null,
        k: x?.k ?? null,
        v: x?.v ?? null,
        b_t: y?.t ?? null,
        b_k: y?.k ?? null,
        b_v: y?.v ?? null,
      });
      const input = ["a", "b"];
      const joined = a.flatMap((x) =>
        b.filter((y) => x.k === y.k && Math.floor(x.t / 25) === Math.floor(y.t / 25)).map((y) => paired(x, y)),
      );
      sameRows(await outputOf({ a, b }, [{ type: "join", input, key: "k", window: "25ms", cache }], settings), joined);
      const gathered = [...new Set([...a, ...b].map(({ k }) => k))].flatMap((key) => {
        const [left, right] = [a, b].map((rows) => rows.filter(({ k }) => k === key));
        return Array.from({ length: Math.max(left.length, right.length) }, (_, at) => paired(left[at], right[at]));
      });
      sameRows(await outputOf({ a, b }, [{ type: "gather", input, key: "k", cache }], settings), gathered);
      const [x, y] = [a, b].map((rows) => rows.toSorted((p, q) => p.t - q.t));
      const merged = await outputOf({ a: x, b: y }, [{ type: "merge", input, cache }], { state }, 0);
      sameRows(merged, [...a, ...b]);
      assert.equal(
        merged.rows.map((line) => JSON.parse(line).t),
        [...a, ...b].map(({ t }) => t).sort((p, q) => p - q),
      );
    }));

  test(`in ${state}, a table answers as a Map does`, () =>
    holds(table, async (some) => {
      const rows = some.map((row) => ({
        ...row,
        op: ["insert", "update", "upsert", "delete", "lookup", "lookup"][row.t % 6],
      }));
      const map = new Map();
      const expected = rows.flatMap((row) => {
        if (row.op === "delete") map.delete(row.k);
        if (row.op === "upsert" || row.op === (map.has(row.k) ? "update" : "insert")) map.set(row.k, row.v);
        return row.op === "lookup" ? [{ ...row, v: map.get(row.k) ?? null, found: map.has(row.k) }] : [];
      });
      sameRows(
        await outputOf({ rows }, [{ type: "table", key: "k", operation: "op", values: "v", cache: 1 }], settings),
        expected,
      );
    }));

  test(`in ${state}, each Nexmark query equals its batch implementation at parallelism 1, 2 and 4`, async () => {
    for (const query of ["q1", "q2", "q5", "q8"]) {
      const job = await readJob(join(ROOT, `fixtures/jobs/nexmark/${query}.yaml`));
      const expected = nexmarkTruth(query, 30_000, 1000);
      assert.ok(expected.length > 10);
      for (const parallelism of [1, 2, 4]) {
        const folder = scratch();
        await run(
          await revised(job, {
            state,
            parallelism,
            sources: [{ ...job.spec.sources[0], rows: 30_000, events_per_second: 1000 }],
            sinks: [{ type: "ndjson", path: join(folder, "out.ndjson") }],
          }),
        );
        assert.equal(readOutput(folder).sort(), expected);
      }
    }
  });
}

test("a late row is counted, however rows were batched", async () => {
  const rows = [5, 25, 3, 26].map((t) => ({ t }));
  const output = await outputOf({ rows }, [{ type: "aggregate", window: "10ms", aggregates: { n: "count()" } }], {}, 0);
  assert.equal(
    [output.rows.map((line) => JSON.parse(line).n), output.snapshot.operators[1].subtasks[0].late_rows],
    [[1, 2], 1],
  );
});

test("a slow sink shows as latency and backpressure, with a bounded queue", async () => {
  const content = {
    observability: true,
    tracing: true,
    channel_rows: 256,
    source: { type: "generated", rows: 2000, rate: 20_000 },
    sink: { type: "measure", service_time: "250us", own_thread: true },
  };
  const { sample, snapshot } = await run(await jobFrom(content));
  // The last row is due at 100 ms, and cannot be served before 500 ms.
  assert.ok(sample.event_time_latency_max_ms >= 390 && snapshot.operators[0].subtasks[0].backpressured_ms > 0);
  assert.equal(
    snapshot.traces.map(({ stages }) => stages.map(({ name }) => name)),
    [["source", "queue of sink", "sink"]],
  );
});

test("admission holds a source to its rate", async () => {
  const fromMs = performance.now();
  const { sample } = await run(
    await jobFrom({
      source: { type: "generated", rows: 1500, admission: { rate: 5000, memory: "10kb" } },
      sink: { type: "measure" },
    }),
  );
  // A busy host can only make it take longer. The first 10 ms of rows come at once.
  assert.is(sample.processed_rows, 1500);
  between(performance.now() - fromMs, 285, Number.POSITIVE_INFINITY);
});

test("caches stay within the budget while state on disk is ten times it", async () => {
  const operators = [
    { type: "table", key: "id % 2500", operation: 'id < 2500 ? "insert" : "lookup"', values: "payload" },
  ];
  const { sample, snapshot } = await run(
    await jobFrom({
      state: "disk",
      memory: "250kb",
      batch_rows: 16,
      source: { type: "generated", rows: 5000, payload_size: 1024 },
      operators,
      sink: { type: "measure", checksum: "found" },
    }),
  );
  assert.is(sample.checksum, 2500);
  between(snapshot.processes[0].memory_used_bytes, 1, 0.7 * 250 * 1024);
});

test("a failure names the operator and the row, and the engine goes on", async () => {
  const failureOf = async (operator, source = {}) =>
    run(
      await jobFrom({
        source: { type: "generated", rows: 1e9, ...source },
        operators: [{ name: "odd", own_thread: true, ...operator }],
        sink: { type: "measure" },
      }),
    ).catch(({ message }) => message);
  assert.match(
    await failureOf({ type: "map", fields: { x: "id == 700 ? id.a.b : 0" } }),
    /"odd" .* at row 701: .*\n.*id: 700/,
  );
  assert.match(await failureOf({ type: "filter", where: true }, { payload_size: 300_000 }), "max_row_size");
  assert.is(
    (await run(await jobFrom({ source: { type: "generated", rows: 0 }, sink: { type: "measure" } }))).sample
      .processed_rows,
    0,
  );
});

test("a row that comes after its window has closed meets no other in a join or a gather", async () => {
  const a = [5, 25, 3].map((t) => ({ t, k: "x" }));
  const copy = { name: "b", type: "filter", input: "a", where: true };
  for (const type of ["join", "gather"]) {
    const { rows, snapshot } = await outputOf(
      { a },
      [copy, { type, input: ["a", "b"], key: "k", window: "10ms" }],
      {},
      0,
    );
    assert.equal([rows.map((line) => JSON.parse(line).t), snapshot.operators[2].subtasks[0].late_rows], [[5, 25], 2]);
  }
});

test.run();
