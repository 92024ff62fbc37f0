import { test } from "uvu";
import * as assert from "uvu/assert";
import { doubt, isVoiding } from "../../engine/base/doubt.ts";
import { metricFrom } from "../../engine/stats/estimate.ts";
import { reportFrom } from "../read/foreign.ts";
import { compareReports } from "./compare_reports.ts";

/** Eight forks about a level, which differ from it by `spread` in turn. */
const metric = (level, spread = 0.001, unit = "ns/op") =>
  metricFrom(
    Array.from({ length: 8 }, (_, at) => [level * (1 + (at % 2 ? spread : -spread))]),
    unit,
    "lower",
  );
const result = (benchmark, level, spread, more = {}) => ({
  benchmark,
  params: {},
  mode: "avgt",
  ...metric(level, spread),
  node_args: [],
  ...more,
});
const STEADY = result("steady", 100);
const FAILED = { score: null, forks: [], failure: { cause: "boom" } };

/** The verdict on the row "x", and the codes that void. Each side also has a row that is equivalent. */
function judged(before, after, options = { paired: true }) {
  const [baseline, candidate] = [before, after].map((own) => reportFrom([STEADY, ...[own ?? []].flat()], ""));
  const { results, warnings } = compareReports(baseline, candidate, options);
  const row = results.find(({ benchmark, metric }) => benchmark === "x" && metric === "score");
  return [row?.verdict, ...warnings.filter(isVoiding).map(({ code }) => code)];
}

test("a live row that is undecided passes only once 10%, or twice its threshold, is ruled out", () => {
  assert.equal(judged(result("x", 100, 0), result("x", 100, 0.03)), ["inconclusive"]);
  assert.equal(judged(result("x", 100, 0), result("x", 100, 0.08)), ["inconclusive", "undecided"]);
  assert.equal(judged(result("x", 100, 0), result("x", 100, 0.08, { threshold_percent: 12 })), ["inconclusive"]);
  for (const excuse of [{ allow: /x/ }, { accept: ["undecided"] }])
    assert.equal(judged(result("x", 100, 0), result("x", 100, 0.08), { paired: true, ...excuse }), ["inconclusive"]);
});

test("a live row whose slow end lies within the threshold is not slower, unless a doubt withholds that", () => {
  assert.equal(judged(result("x", 100, 0), result("x", 99, 0.015)), ["not_slower"]);
  assert.equal(judged(result("x", 100, 0), result("x", 101, 0.015)), ["inconclusive"]);
  const flawed = result("x", 99, 0.015, { warnings: [doubt("unawaited_work")] });
  assert.equal(judged(result("x", 100, 0), flawed), ["incomparable", "uneven_flaw"]);
});

test("kept memory is worse only at twice what the baseline can have kept, and has no row where none is kept", () => {
  const verdictOf = (...sides) => {
    const kept = ([bytes_per_op, at_most_bytes_per_op]) => ({ kept_memory: { bytes_per_op, at_most_bytes_per_op } });
    const reports = sides.map((side) => reportFrom([result("x", 100, 0, kept(side))], ""));
    return compareReports(...reports, { paired: true }).results.find(({ metric }) => metric === "kept_memory")?.verdict;
  };
  assert.is(verdictOf([0, 0.1], [3, 3.1]), "worse");
  assert.is(verdictOf([0, 2], [3, 3.1]), "equivalent");
  assert.is(verdictOf([30, 31], [45, 46]), "equivalent");
  assert.is(verdictOf([30, 31], [3, 4]), "better");
  assert.is(verdictOf([0, 1], [0, 50]), undefined);
});

test("a candidate that keeps memory does not pass where the baseline could not be weighed", () => {
  const leaking = result("x", 100, 0, { kept_memory: { bytes_per_op: 30, at_most_bytes_per_op: 31 } });
  assert.equal(judged(result("x", 100, 0), leaking), ["equivalent", "not_compared"]);
});

test("a stored row or a further metric that is undecided passes until it reads 1.5 × worse", () => {
  assert.equal(judged(result("x", 100, 0.7), result("x", 140, 0.7), {}), ["inconclusive"]);
  assert.equal(judged(result("x", 100, 0.7), result("x", 160, 0.7), {}), ["inconclusive", "undecided"]);
  const peak = (level, spread) => result("x", 100, 0, { secondary: { peak_memory: metric(level, spread, "MiB") } });
  assert.equal(judged(peak(100, 0), peak(140, 0.6)), ["equivalent"]);
  assert.equal(judged(peak(100, 0), peak(220, 0.6)), ["equivalent", "undecided"]);
});

test("stored rows of which none has a verdict do not pass, nor do reports that share no row", () => {
  const codesOf = (...sides) =>
    compareReports(...sides.map((one) => reportFrom([one], ""))).warnings.map(({ code }) => code);
  assert.equal(codesOf(result("x", 100, 0.7), result("x", 100, 0.7)), ["undecided"]);
  assert.equal(codesOf(result("x", 100), result("y", 100)), ["nothing_compared"]);
});

test("a new row and a deleted one pass, but not one whose baseline failed, or that another tool left out", () => {
  assert.equal(judged(undefined, result("x", 100)), ["incomparable"]);
  assert.equal(judged(result("x", 100), undefined), ["incomparable"]);
  assert.equal(judged(result("x", 100, 0, FAILED), result("x", 300)), ["incomparable", "not_compared"]);
  assert.equal(judged(result("x.bench.js", 1, 0, FAILED), result("x", 300)), ["incomparable", "not_compared"]);
  assert.equal(judged(result("x", 100, 0, { node_args: null }), undefined, {}), ["incomparable", "missing_results"]);
});

test("a flaw passes where both sides have it, and a proven slowdown stands in spite of it", () => {
  const flawed = (level) => result("x", level, 0, { warnings: [doubt("unawaited_work")] });
  assert.equal(judged(flawed(100), flawed(100)), ["equivalent"]);
  assert.equal(judged(result("x", 100, 0), flawed(50)), ["incomparable", "uneven_flaw"]);
  assert.equal(judged(result("x", 100, 0), flawed(50), { paired: true, accept: ["uneven_flaw"] }), ["better"]);
  assert.equal(judged(result("x", 100, 0), flawed(200)), ["worse", "uneven_flaw"]);
});

test("a gain is withheld where the body became empty or got a getter that nothing reads", () => {
  const empty = (level) => result("x", level, 0, { warnings: [doubt("empty_body")] });
  const lazy = (level) => result("x", level, 0, { unread_getters: ["body"] });
  assert.equal(judged(result("x", 100, 0), empty(1)), ["incomparable", "uneven_flaw"]);
  assert.equal(judged(result("x", 1, 0), empty(1)), ["equivalent"]);
  assert.equal(judged(result("x", 100, 0), lazy(10)), ["incomparable", "lazy_result"]);
  assert.equal(judged(result("x", 100, 0), lazy(100)), ["equivalent"]);
  assert.equal(judged(lazy(100), lazy(10)), ["better"]);
});

test("paired code that never settles is judged at 10%", () => {
  const drifting = (level) => result("x", level, 0, { warnings: [doubt("unsettled")] });
  assert.equal(
    [105, 115].map((level) => judged(drifting(100), drifting(level))),
    [["equivalent"], ["worse"]],
  );
});

test.run();
