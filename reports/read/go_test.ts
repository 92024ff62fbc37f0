import { test } from "uvu";
import * as assert from "uvu/assert";
import { labelOf } from "../../engine/formats/report.ts";
import { compareReports } from "../judge/compare_reports.ts";
import { seriesLabel } from "../judge/find_trend.ts";
import { combined, resultsIn } from "./read_report.ts";

const read = (text) => combined([{ path: "go.txt", content: resultsIn(text, "go.txt") }]);
const header = (pkg) => `goos: linux\ngoarch: amd64\npkg: ${pkg}\ncpu: Z80\n`;
const figures = (ns) => `    1000\t ${ns} ns/op\n`;
const line = (name, ns = 10) => `Benchmark${name}   \t${figures(ns)}`;
const passing = (pkg, body) => `${header(pkg)}${body}PASS\nok  \t${pkg}\t1.2s\n`;
const failing = (pkg, body) => `${body}exit status 2\nFAIL\t${pkg}\t0.1s\n`;
const scores = (text) => Object.fromEntries(read(text).results.map((result) => [labelOf(result), result.forks]));

const BOTH = line("A-4") + line("B/x-4");
const BASELINE = passing("p", BOTH) + passing("q", BOTH);
const FAILURES = {
  "a panic before a line": [
    failing("p", `${header("p")}${line("A-4")}panic: no\n\ngoroutine 7:\n`),
    ["B/x"],
    "panic: no",
  ],
  "a panic in a line": [failing("p", `${header("p")}BenchmarkA-4 \tpanic: no\n`), ["A", "B/x"], "panic: no"],
  "a panic before the header": [failing("p", "panic: no\n"), ["A", "B/x"], "panic: no"],
  "a kill": [
    failing("p", `${header("p")}${line("A-4")}BenchmarkB/x-4 \tsignal: killed\n`),
    ["B/x", "go test"],
    "signal: killed",
  ],
  "a line that is cut off": [`${header("p")}${line("A-4")}BenchmarkB/x-4 \t\n`, ["B/x"], "cut off"],
  "a cut after -v's announcement": [`${header("p")}${line("A-4")}BenchmarkB\nBenchmarkB/x\n`, ["B/x"], "ends in"],
  "a failed build": ["# p\na.go:3:1: undefined: x\nFAIL\tp [build failed]\n", ["A", "B/x"], "build failed"],
  "a failed test": [failing("p", "--- FAIL: TestA (0.00s)\nFAIL\n"), ["A", "B/x"], "a failure"],
  "b.Fatal before the header": [
    failing("p", `--- FAIL: BenchmarkA\n${header("p")}${line("B/x-4")}FAIL\n`),
    ["A"],
    "a failure",
  ],
  "b.Fatal in a parent": [
    failing("p", `${header("p")}${line("A-4")}--- FAIL: BenchmarkB\nFAIL\n`),
    ["B/x"],
    "a failure",
  ],
  "b.Fatal in a child": [
    failing("p", `${header("p")}${line("A-4")}BenchmarkB/x-4 \t--- FAIL: BenchmarkB/x-4\n--- FAIL: BenchmarkB\nFAIL\n`),
    ["B/x"],
    "a failure",
  ],
  NaN: [passing("p", line("A-4", "NaN") + line("B/x-4")), ["A"], "not a number"],
};

for (const [name, [log, names, cause]] of Object.entries(FAILURES)) {
  test(`${name} fails what it stopped, in its own package alone`, () => {
    for (const candidate of [`${log}${passing("q", BOTH)}FAIL\n`, passing("q", BOTH) + log]) {
      const { results, removed, added } = compareReports(read(BASELINE), read(candidate));
      const failed = results.filter(({ verdict }) => verdict === "failed");
      assert.equal(
        failed.map(labelOf).sort(),
        names.map((one) => `${one} (pkg=p)`),
      );
      assert.match(failed[0].reason, cause);
      assert.equal([removed, added], [[], []]);
    }
  });
}

test("a crash in one run of three is a failure, and a package that is mended is not missing", () => {
  const crashed = read(BASELINE + failing("p", "panic: no\n") + BASELINE);
  assert.is(compareReports(read(BASELINE), crashed).results[0].verdict, "failed");
  assert.equal(compareReports(crashed, read(BASELINE)).removed, []);
});

test("what a benchmark prints changes no result", () => {
  const logs = ["12:00:01 opened\n", "10 rows loaded\n", "no newline", "panic: recovered\n", "cpu: 93%\n", "[a]\tb\n"];
  for (const log of logs) {
    const text = log + passing("p", `BenchmarkA-4 \t${log}${log}${figures(5)}${log}${line("B-4", 7)}`);
    assert.equal(scores(text), { "A (pkg=p)": [[5]], "B (pkg=p)": [[7]] }, log);
    assert.is(read(text).environment.cpu_model, "Z80");
  }
});

test("a key that a benchmark logs is no parameter, and one that is set between runs is", () => {
  const logging = (seed) => passing("p", `${line("A-4")}seed: ${seed}\n${line("B-4")}`);
  assert.equal(scores(logging(1) + logging(2)), { "A (pkg=p)": [[10], [10]], "B (pkg=p)": [[10], [10]] });
  const set = (build) => `build: ${build}\n${header("p")}${line("A-4")}`;
  assert.equal(Object.keys(scores(set("old") + set("new"))), ["A (build=old, pkg=p)", "A (build=new, pkg=p)"]);
});

test("go test -json gives what its text does, with packages mixed and lines split", () => {
  const events = (pkg) =>
    passing(pkg, BOTH)
      .split(/(?<=\n| {3}\t)/)
      .map((Output) => JSON.stringify({ Time: "2024-01-01T00:00:00Z", Action: "output", Package: pkg, Output }));
  const others = events("q");
  const mixed = events("p").flatMap((event, at) => [event, others[at]]);
  assert.equal(read(`go: downloading a v1\n${mixed.join("\n")}\n`), read(BASELINE));
});

test("a suffix stays in the name where the other side or -v shows that it is no number of cores", () => {
  const run = (...lines) => read(passing("p", lines.join("")));
  const pairs = (baseline, candidate) =>
    compareReports(baseline, candidate).results.flatMap(({ benchmark, ratio }) => (ratio ? [[benchmark, ratio]] : []));
  assert.equal(pairs(run(line("P/n-64")), run(line("P/n-64", 20), line("P/n-128"))), [["P/n-64", 2]]);
  assert.equal(pairs(run(line("A-2")), run(line("A", 90), line("A-2", 20))), [["A-2", 2]]);
  const { results, environment } = run("BenchmarkP/n-64\n", line("P/n-64"));
  assert.equal([results[0].benchmark, environment.cores], ["P/n-64", null]);
});

test("a metric has a verdict only where its unit or a Unit line gives its direction", () => {
  const run = (n) => `${header("p")}BenchmarkA-4 \t1\t5 ns/op\t${n} hit%\t${n} p99-ns\t${n} rows/s\t${n} qps\n`;
  const [before, after] = [90, 45].map((n) => read(`Unit qps better=higher\n${run(n).repeat(3)}`));
  const rows = compareReports(before, after).results.map((row) => [seriesLabel({ ...row, params: {} }), row.verdict]);
  assert.equal(Object.fromEntries(rows), {
    A: "equivalent",
    "A: hit%": "incomparable",
    "A: p99-ns": "better",
    "A: rows/s": "worse",
    "A: qps": "worse",
  });
});

test.run();
