// Untimed: it may run beside another, and counts for coverage.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, ended } from "../testing/checks.ts";
import { folder, profiled } from "../testing/profiled_project.ts";
import { readJson, weir } from "../testing/project.ts";

test("a worker's functions are found with their file and line", async () => {
  const { functions, threads } = await profiled("cpu", "worker");
  assert.ok(functions.some(({ name, file, line }) => name === "heavy" && file === "work.ts" && line === 3));
  assert.is(threads.length, 2);
});

test("without contention there are no samples and no graph, and a profiled score is never judged", async () => {
  assert.is((await profiled("lock", "main")).samples, 0);
  assert.not(readdirSync(join(folder, "lockmain")).some((name) => name.endsWith(".html")));
  assert.is(readJson(folder, "lockmain/profile.jmh.json")[0].secondaryMetrics.lock.score, "NaN");
  ended(await weir(folder, "regression_report", "lockmain/profile.json", "lockmain/profile.jmh.json"), 2, "profiled");
});

test("a known allocation is measured within 10%, at its site", async () => {
  const { result, functions } = await profiled("gc", "allocates");
  between(result.secondary["gc.alloc.rate.norm"].score, 7200, 8800);
  assert.equal([functions[0].name, functions[0].line], ["allocate", 6]);
});

test("Weir's own benchmarks can be profiled from any folder, and their paths are short", async () => {
  const plan = ["--", "-wi", "1", "-i", "1", "-w", "50ms", "-r", "200ms"];
  const run = await weir(folder, "profile", "cpu", "--builtin", "--benchmark", "RowBenchmark.size$", ...plan);
  ended(run, 0, /The most, \S+%, is in /, /…\/\w+\/\w+\.ts:\d+/);
  assert.not.match(run.stdout, "../");
});

test("several matches are listed with their selectors, and jfr points to trace", async () => {
  ended(await weir(folder, "profile", "cpu", "--benchmark", "P"), 2, "--benchmark '^P\\.main$'");
  ended(await weir(folder, "profile_benchmarks", "capture", "jfr"), 2, "capture trace");
});

test.run();
