import { test } from "uvu";
import * as assert from "uvu/assert";
import { metricFrom } from "../../engine/stats/estimate.ts";
import { reportFrom } from "../read/foreign.ts";
import { compareReports } from "./compare_reports.ts";
import { hostShifted as isShift } from "./host_noise.ts";

const ONE_FORK = (score) => [[score, score * 1.001, score * 0.999]];
const THREE_FORKS = (score) => ONE_FORK(score)[0].map((value) => [value]);

function run(scores, environment = {}, { forksOf = ONE_FORK, unit = "ns/op", warnings = [] } = {}) {
  const results = scores.map((score, at) => ({
    benchmark: `b${at}`,
    params: {},
    mode: "avgt",
    ...metricFrom(forksOf(score), unit, "lower"),
    warnings,
  }));
  return reportFrom(results, "", environment);
}
const verdicts = (baseline, candidate) =>
  compareReports(baseline, candidate)
    .results.sort((a, b) => a.benchmark.localeCompare(b.benchmark))
    .map(({ verdict }) => verdict)
    .join(" ");

const hostShifted = (previous, report) => isShift(compareReports(previous, report));

test("weak verdicts in both directions are inconclusive, but not a tenfold change, firm ones or counts", () => {
  const judged = (scores, options) => verdicts(run([100, 100, 100], {}, options), run(scores, {}, options));
  assert.is(judged([130, 80, 1000]), "inconclusive inconclusive worse");
  assert.is(judged([130, 100, 100]), "worse inconclusive inconclusive");
  assert.is(judged([130, 80, 100], { forksOf: THREE_FORKS }), "worse better equivalent");
  assert.is(judged([130, 80, 100], { unit: "B/op" }), "worse better inconclusive");
  assert.is(compareReports(run([100, 100]), run([130, 80])).warnings[0].code, "noisy_host");
});

test("the reference loop and a busy host explain a weak verdict only on the slower side, and up to its size", () => {
  const withLoop = (score, loopNs) =>
    verdicts(run([100], { reference_loop_ns: 1 }), run([score], { reference_loop_ns: loopNs }));
  assert.equal([withLoop(130, 1.2), withLoop(130, 0.8), withLoop(200, 1.2)], ["inconclusive", "worse", "worse"]);
  const busy = (score) => run([score], {}, { warnings: [{ code: "busy_host", message: "" }] });
  assert.equal(
    [verdicts(run([100]), busy(130)), verdicts(busy(100), run([130])), verdicts(run([100]), busy(300))],
    ["inconclusive", "worse", "worse"],
  );
});

test("a modest weak shift of everything is inconclusive, unless the reference loop held steady", () => {
  const shifted = (score, host) => verdicts(run([100, 100, 100], host), run([score, score, score], host));
  assert.is(shifted(125), "inconclusive inconclusive inconclusive");
  assert.is(shifted(125, { reference_loop_ns: 1 }), "worse worse worse");
  assert.is(shifted(200), "worse worse worse");
});

test("one commit on another runtime, or with other flags, is a change and not a shift of the host", () => {
  const of = (score, environment) => ({
    ...run([score, score, score], environment, { forksOf: THREE_FORKS }),
    commit: "c",
  });
  const before = of(100, { runtime: "node v20", flags: [] });
  for (const environment of [{ runtime: "node v22" }, { flags: ["--jitless"] }]) {
    assert.is(verdicts(before, of(200, environment)), "worse worse worse");
    assert.not.ok(hostShifted(before, of(200, environment)));
  }
  assert.ok(hostShifted(before, of(200, { runtime: "node v20" })));
});

test("a container is one machine whether its cores were counted with its quota or without", () => {
  const judged = (before, after) => verdicts(run([100], before), run([200], after));
  assert.is(judged({ cores: 16, cpu_quota_cores: 2.5 }, { cores: 2, cpu_quota_cores: 2.5 }), "worse");
  assert.is(judged({ cores: 16 }, { cores: 2 }), "incomparable");
});

test("rows of memory, which a slower host leaves alone, do not hide its shift", () => {
  const of = (score) => {
    const report = run([score, score, score], {}, { forksOf: THREE_FORKS });
    const secondary = {
      "gc.alloc.rate.norm": metricFrom(THREE_FORKS(64), "B/op", "lower"),
      allocs: metricFrom(THREE_FORKS(2), "allocs/op", "lower"),
    };
    return { ...report, commit: "c", results: report.results.map((result) => ({ ...result, secondary })) };
  };
  assert.is(compareReports(of(100), of(200)).results.length, 9);
  assert.ok(hostShifted(of(100), of(200)));
});

test.run();
