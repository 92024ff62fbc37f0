// Untimed: it may run beside another, and counts for coverage.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { byName, project, QUICK } from "../testing/benching.ts";
import { between, ended } from "../testing/checks.ts";
import { ROOT, readJson, scratch, weir } from "../testing/project.ts";

test("scores follow from reported durations in each mode, and JMH's file keeps every sample", async () => {
  const folder = project(
    `benchmark("A", { params: { ms: [2] }, operationsPerInvocation: 4, run: ({ ms }, probe) => { console.log('{"value":1}'); probe.duration(ms * 1e6); } });`,
  );
  ended(
    await weir(
      folder,
      "bench",
      ...QUICK,
      "-bm",
      "all",
      "-tu",
      "ms",
      "-p",
      "ms=8",
      "--output",
      "run",
      "-rf",
      "json",
      "-rff",
      "j.json",
    ),
    0,
    "too few samples",
  );
  const jmh = readJson(folder, "j.json");
  assert.equal(
    jmh.map(({ mode, primaryMetric }) => `${mode} ${primaryMetric.score} ${primaryMetric.scoreUnit}`),
    ["thrpt 0.5 ops/ms", "avgt 2 ms/op", "sample 2 ms/op", "ss 2 ms/op"],
  );
  assert.equal(
    [jmh[1].primaryMetric.rawData, jmh[1].primaryMetric.scoreError, jmh[1].params],
    [[[2, 2]], "NaN", { ms: "8" }],
  );
  assert.equal(readdirSync(join(folder, "run")), [
    "bench.jmh.json",
    "bench.report.json",
    "environment.json",
    "summary.html",
    "summary.md",
  ]);
  ended(await weir(folder, "bench", "--output", "run"), 2, "not empty");
});

test("each way of failing is reported with its line and no score, and the rest still run", async () => {
  const folder = project(`benchmark("throws", { run() { throw new Error("boom"); } });
benchmark("check", { run: () => 1, check: (one) => one === 2 });
benchmark("exits", { run: () => process.exit(0) });
benchmark("hangs", { timeoutMs: 1500, run() { for (;;); } });
benchmark("memory", { nodeArgs: ["--max-old-space-size=24"], run() { for (const all = []; ; ) all.push(new Array(1e4).fill(1)); } });
benchmark("stream", { run: () => new ReadableStream() });
benchmark("empty", { run() {} });`);
  ended(await weir(folder, "bench", ...QUICK, "--output", "run"), 1);
  const results = byName(folder);
  const causes = {
    throws: "boom",
    check: "check returned false",
    exits: "process.exit",
    hangs: "hung",
    memory: "out of memory",
    stream: "streamBenchmark",
  };
  for (const [at, [name, cause]] of Object.entries(causes).entries()) {
    assert.match(results[name].failure.cause, cause);
    assert.equal([results[name].score, results[name].failure.location], [null, `bench/a_bench.ts:${at + 2}`]);
  }
  assert.ok(results.empty.score > 0);
});

test("-prof gc measures a known allocation, and the two short forms count their rows", async () => {
  const folder = project(`import { PassThrough } from "node:stream";
benchmark("allocates", { run: () => new Array(1000).fill(0) });
streamBenchmark("stream", { input: "x".repeat(1000), chunkBytes: 100, stream: () => new PassThrough(), check: ({ bytes }) => bytes === 1000 });
targetBenchmark("target", { rate: 2000, rows: 200, target: async function* (rows) { yield* rows; } });
targetBenchmark("loses", { rows: 200, target: async function* (rows) { for await (const row of rows) if (row.weir_id % 2) yield row; } });`);
  ended(await weir(folder, "bench", ...QUICK, "-prof", "gc", "--output", "run"), 1);
  const { allocates, stream, target, loses } = byName(folder);
  between(allocates.secondary["gc.alloc.rate.norm"].score, 7200, 8800);
  assert.equal([stream.unit, target.pipeline.complete_samples], ["MB/s", 2]);
  assert.match(loses.failure.cause, "100 of 200 rows never came back");
});

test("a benchmark script runs alone, and a pipeline leaves marked samples", async () => {
  const folder = scratch();
  const flags = [...QUICK, "-p", "rows=30000", "-p", "parallelism=2", "--output", join(folder, "run")];
  ended(
    await $({
      cwd: ROOT,
      nothrow: true,
      quiet: true,
    })`node --import tsx benchmarks/pipeline_bench.ts ${"sourceSink|AndTrace"} ${flags}`,
    0,
    "Keeps up",
  );
  const samples = readdirSync(join(folder, "run/pipeline-results")).map((name) =>
    readJson(folder, "run/pipeline-results", name),
  );
  assert.ok(samples.some(({ warmup }) => warmup) && samples.some(({ warmup }) => !warmup));
  for (const { benchmark, checksum, processed_rows } of samples)
    assert.equal([checksum === 0, processed_rows], [benchmark.endsWith("sourceSink"), 30_000]);
});

test.run();
