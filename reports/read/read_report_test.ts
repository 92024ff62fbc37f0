import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { near, refusalOf } from "../../testing/checks.ts";
import { scratch } from "../../testing/project.ts";
import { compareReports } from "../judge/compare_reports.ts";
import { readReport } from "./read_report.ts";

function read(...contents) {
  const files = contents.map((content, at) => [
    `f${at}`,
    typeof content === "string" ? content : JSON.stringify(content),
  ]);
  const folder = scratch(Object.fromEntries(files));
  return readReport(...files.map(([name]) => join(folder, name)));
}
const jmh = (score, more = {}) => ({
  benchmark: "a.B.c",
  mode: "avgt",
  primaryMetric: { score, scoreUnit: "us/op", rawData: [[score]] },
  ...more,
});

test("JMH: forks, parameters, threads, a sample's histograms and a profiler's metrics are kept", async () => {
  const secondaryMetrics = {
    "·gc.alloc.rate": { score: 5, scoreUnit: "MB/sec", rawData: [[5]] },
    "·stack": { score: "NaN", scoreUnit: "---" },
  };
  const sampled = {
    score: 2.5,
    scoreUnit: "ms/op",
    rawDataHistogram: [
      [
        [
          [1, 1],
          [3, 3],
        ],
      ],
    ],
  };
  const { results, environment } = await read([
    jmh(4, { params: { size: 8 }, secondaryMetrics, vmName: "OpenJDK", jdkVersion: "21" }),
    jmh(3, { threads: 2 }),
    jmh(0, { benchmark: "d", mode: "sample", primaryMetric: sampled }),
  ]);
  assert.equal(
    results.map(({ params, forks }) => [params, forks]),
    [
      [{ size: "8", threads: "1" }, [[4]]],
      [{ threads: "2" }, [[3]]],
      [{}, [[2.5]]],
    ],
  );
  assert.equal(
    [results[0].profiled, results[0].secondary["gc.alloc.rate"].direction, environment.runtime],
    ["stack", "lower", "OpenJDK 21"],
  );
});

test("Go: a failure, a unit's direction and a suffix that varies are read", async () => {
  const { results } = await read(
    "Unit hits/op better=higher\nBenchmarkA-1 5 2 ns/op 7 hits/op\nBenchmarkA-2 5 1 ns/op\n--- FAIL: BenchmarkB\n",
  );
  assert.equal(
    results.map(({ benchmark, score, failure }) => [benchmark, score, failure !== null]),
    [
      ["A-1", 2, false],
      ["A-2", 1, false],
      ["B", null, true],
    ],
  );
  assert.is(results[0].secondary["hits/op"].direction, "higher");
  assert.match(await refusalOf(() => read("ok\nBenchmarkA 5 fast ns/op\n")), "line 2");
});

test("hyperfine: each time is a fork, and a command that failed has no score", async () => {
  const { results } = await read({
    results: [
      { command: "a", times: [1, 3], parameters: { n: "1" } },
      { command: "b", times: [1, 1], exit_codes: [0, 3] },
    ],
  });
  assert.equal([results[0].forks, results[0].score, results[0].params], [[[1], [3]], 2, { n: "1" }]);
  assert.equal([results[1].score, results[1].failure.cause], [null, "the command ended with exit code 3"]);
});

test("vitest: summaries give only weak verdicts on large changes, and never equivalence", async () => {
  const run = (mean) =>
    read({ files: [{ groups: [{ fullName: "g", benchmarks: [{ name: "n", mean, sd: 0.1, sampleCount: 1000 }] }] }] });
  const verdictOn = async (mean) => {
    const [{ benchmark, verdict, weak }] = compareReports(await run(10), await run(mean)).results;
    return `${benchmark}: ${verdict}${weak ? " (weak)" : ""}`;
  };
  assert.equal(await Promise.all([12, 10.7, 10, null].map(verdictOn)), [
    "g > n: worse (weak)",
    "g > n: inconclusive",
    "g > n: inconclusive",
    "g > n: failed",
  ]);
});

test("files of one benchmark add up their forks in one unit, and those of other commits are refused", async () => {
  const inNanoseconds = jmh(0, { primaryMetric: { score: 4000, scoreUnit: "ns/op", rawData: [[4000]] } });
  const [merged] = (await read([jmh(2)], [inNanoseconds])).results;
  near(merged.score, 3);
  assert.is(merged.forks.length, 2);
  const report = (commit) => ({ kind: "report", version: 1, commit, environment: {}, results: [] });
  assert.match(await refusalOf(() => read(report("a"), report("b"))), "different commits");
});

test("an inconclusive row says what it has ruled out", async () => {
  const forks = (...scores) =>
    read([jmh(0, { primaryMetric: { score: 100, scoreUnit: "us/op", rawData: scores.map((score) => [score]) } })]);
  const [row] = compareReports(await forks(96, 100, 104), await forks(96, 100, 104)).results;
  near(row.interval_percent[0], -9.46, 0.05);
  assert.match(row.reason, /^not slower by more than 9\.5%; the forks differ/);
});

test.run();
