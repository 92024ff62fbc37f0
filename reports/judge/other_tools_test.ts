// What a gate on other tools' stored results lets pass.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { isVoiding } from "../../engine/base/doubt.ts";
import { mergeReports } from "../read/merge.ts";
import { resultsIn } from "../read/read_report.ts";
import { compareReports } from "./compare_reports.ts";
import { outcomeOf } from "./gate.ts";

const read = (content) => resultsIn(typeof content === "string" ? content : JSON.stringify(content), "file");

/** The outcome, each row's verdict by its benchmark and metric, and the codes that void. */
function gated(before, after) {
  const comparison = compareReports(read(before), read(after));
  const rows = comparison.results.map(({ benchmark, metric, verdict }) => [`${benchmark} ${metric}`, verdict]);
  const voids = comparison.warnings.filter(isVoiding).map(({ code }) => code);
  return { outcome: outcomeOf(comparison), verdicts: Object.fromEntries(rows), voids, rows: comparison.results };
}

const around = (level, count = 10) => Array.from({ length: count }, (_, at) => level * (1 + (at % 5) / 500));
const go = (name, times, more = "") => times.map((ns) => `Benchmark${name}-8 500 ${ns} ns/op ${more}\n`).join("");
const jmh = (level, more = {}) => [
  {
    benchmark: "cart.add",
    mode: "avgt",
    primaryMetric: { score: level, scoreUnit: "us/op", rawData: around(level, 3).map((value) => [value]) },
    ...more,
  },
];

test("counts are judged from one run, and equal counts do not let one run's time pass", () => {
  const more = gated(go("Put", [70], "2 allocs/op"), go("Put", [70], "3 allocs/op"));
  assert.equal([more.outcome, more.verdicts["Put allocs/op"]], ["failed", "worse"]);
  const slower = gated(go("Put", [70], "2 allocs/op"), go("Put", [95], "2 allocs/op"));
  assert.equal([slower.verdicts["Put allocs/op"], slower.voids], ["equivalent", ["undecided"]]);
  const declared = (hits) =>
    `Unit misses better=lower assume=exact\n${go("Put", around(70), "")}${go("Get", [9], hits)}`;
  assert.is(gated(declared("40 misses"), declared("44 misses")).verdicts["Get misses"], "worse");
});

test("a size in custom JSON needs no range, and one that falls to nothing is no gain", () => {
  const sized = (value) => [{ name: "bundle", unit: "kB", value }];
  const outcomes = [301, 321, 0].map((value) => gated(sized(300), sized(value)).outcome);
  assert.equal(outcomes, ["passed", "failed", "could_not_tell"]);
});

test("unchanged code passes on the samples of one process", () => {
  assert.is(gated(go("Put", around(70)), go("Put", around(70.3))).outcome, "passed");
});

test("stray samples hide no slowdown, and the scores are then the medians", () => {
  const { outcome, rows } = gated(go("Put", [...around(100, 8), 190, 185]), go("Put", around(130)));
  assert.is(outcome, "failed");
  assert.equal([rows[0].baseline_score, rows[0].candidate_score].map(Math.round), [100, 131]);
});

test("a small gain elsewhere explains no large slowdown, and one that it may explain does not pass", () => {
  const suite = (put, get) => go("Put", around(put)) + go("Get", around(get)) + go("Scan", around(50));
  assert.is(gated(suite(100, 100), suite(400, 80)).verdicts["Put score"], "worse");
  const alike = gated(suite(100, 100), suite(130, 80));
  assert.equal([alike.verdicts["Put score"], alike.voids], ["inconclusive", ["undecided"]]);
});

test("a time of next to nothing is no gain, and a metric that went missing does not pass", () => {
  for (const ns of [0, 0.0000031, 0.27])
    assert.equal(gated(go("Put", around(70)), go("Put", around(ns))).voids, ["not_compared"]);
  assert.is(gated(go("Put", around(70)), go("Put", around(3))).verdicts["Put score"], "better");
  assert.equal(gated(go("Put", around(70), "2 allocs/op"), go("Put", around(70))).voids, ["not_compared"]);
});

test("JMH's p99 is judged, and its extremes are not", () => {
  const tail = (level) => {
    const metric = jmh(level)[0].primaryMetric;
    return jmh(5, { mode: "sample", secondaryMetrics: { "p0.99": metric, "p0.999": metric, "p1.00": metric } });
  };
  assert.equal(gated(tail(8), tail(40)).verdicts, { "cart.add p0.99": "worse", "cart.add score": "equivalent" });
  assert.is(gated(tail(8), tail(9)).outcome, "passed");
});

test("JMH's runs with other threads or batches are neither compared nor merged", () => {
  for (const setting of ["threads", "measurementBatchSize"]) {
    const sides = [jmh(10), jmh(4, { [setting]: 8 })];
    assert.equal(gated(...sides).voids, ["not_compared"]);
    assert.throws(() => mergeReports(sides.map(read), "a, b"), new RegExp(`${setting} differ \\(1 and 8\\)`));
  }
  assert.throws(() => read(jmh(10, { mode: "thrpt" })), /"us\/op", which contradicts its mode thrpt/);
});

test("strays in several runs of a baseline hide no slowdown either", () => {
  const runs = (times) => `goos: linux\n${go("Put", times)}PASS\nok shop 1s\n`.repeat(3);
  assert.is(gated(runs([...around(100, 8), 300, 310]), runs(around(130))).verdicts["Put score"], "worse");
});

test("a rate that falls is worse however its time is spelled, unless it is one of errors", () => {
  const verdictOf = (unit) =>
    gated(...[100, 50].map((value) => [{ name: "x", unit, value, range: "± 1" }])).verdicts["x score"];
  assert.equal(["MB/Sec", "MB/hour", "bytes/cycle", "errors/s"].map(verdictOf), ["worse", "worse", "worse", "better"]);
});

test.run();
