import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { InputError } from "../engine/base/errors.ts";
import { toJmh } from "../reports/documents/exports/to_jmh.ts";
import { compareReports, readReport } from "../reports/mod.ts";
import { between, ended } from "../testing/checks.ts";
import { ROOT, readJson, SAMPLES, scratch, testWithSamples, weir, writeFiles } from "../testing/project.ts";

const entry = (benchmark, mode, scoreUnit, score) => ({
  benchmark,
  mode,
  primaryMetric: { score, scoreUnit, rawData: [0.99, 1, 1.01].map((luck) => [score * luck]) },
});
const FILES = {
  "a.json": JSON.stringify([
    entry("slower", "avgt", "us/op", 2),
    entry("faster|<b>", "thrpt", "ops/s", 1000),
    entry("same", "avgt", "ns/op", 50),
    entry("gone", "ss", "s/op", 1),
  ]),
  "b.json": JSON.stringify([
    entry("slower", "avgt", "ns/op", 3000),
    entry("faster|<b>", "thrpt", "ops/ms", 2),
    entry("same", "avgt", "ns/op", 50),
    entry("new", "ss", "s/op", 1),
  ]),
};

test("units are converted and direction respected, worst first, as in the golden report", async () => {
  const folder = scratch(FILES);
  ended(await weir(folder, "regression_report", "a.json", "b.json", "--markdown", "m.md", "--json", "c.json"), 1);
  const rows = readJson(folder, "c.json").results.map(({ benchmark, ratio, change_percent, verdict }) => [
    benchmark,
    Number(ratio?.toFixed(9)),
    Math.round(change_percent),
    verdict,
  ]);
  assert.equal(rows.slice(0, 3), [
    ["slower", 1.5, -50, "worse"],
    ["faster|<b>", 2, 100, "better"],
    ["same", 1, 0, "equivalent"],
  ]);
  assert.fixture(
    readFileSync(join(folder, "m.md"), "utf8"),
    readFileSync(join(ROOT, "fixtures/golden/comparison.md"), "utf8"),
  );
  const never = ["regression_report", "a.json", "b.json", "--fail-on", "never"];
  ended(await weir(folder, ...never), 2, "--accept missing_results");
  ended(await weir(folder, ...never, "--accept", "missing_results"), 0);
});

test("a damaged file is read or refused, and never crashes a reader", async () => {
  const folder = scratch();
  const texts = [
    FILES["a.json"],
    "pkg: p\nBenchmarkA-4 10 5 ns/op 2 B/op\n",
    '{"results":[{"command":"x","times":[1,2]}]}',
    '{"files":[{"groups":[{"fullName":"g","benchmarks":[{"name":"n","mean":1}]}]}]}',
    '{"Action":"output","Package":"p","Output":"BenchmarkA-4 \\t10\\t5 ns/op\\nFAIL\\tp\\t1s\\n"}',
    '[{"name":"n","value":1,"unit":"ms","range":"± 1"}]',
    '{"testResults":[{"name":"/a","status":"failed","assertionResults":[]}]}',
  ];
  const damage = fc.asyncProperty(
    fc.constantFrom(...texts),
    fc.nat(),
    fc.nat(6),
    fc.constantFrom("", "0", "null", "[]", "-", '"', "1e999"),
    async (text, at, length, put) => {
      writeFiles(folder, { file: text.slice(0, at % text.length) + put + text.slice((at % text.length) + length) });
      await readReport(join(folder, "file")).then(
        (report) => compareReports(report, report),
        (thrown) => assert.instance(thrown, InputError),
      );
    },
  );
  await fc.assert(damage, { seed: 1, numRuns: 600 });
});

test("Go's packages, extra metrics and runs are kept apart", async () => {
  const run = (pkg, ns) =>
    `goos: linux\r\npkg: ${pkg}\r\nBenchmarkGet/n=1-8 \t 100\t ${ns} ns/op\t 20 MB/s\t 0 B/op\r\nPASS\r\n`;
  const { results, environment } = await readReport(
    join(scratch({ "go.txt": run("a", 5) + run("b", 7) + run("a", 6) }), "go.txt"),
  );
  assert.equal(
    results.map(({ benchmark, params, forks }) => [benchmark, params.pkg, forks]),
    [
      ["Get/n=1", "a", [[5], [6]]],
      ["Get/n=1", "b", [[7]]],
    ],
  );
  assert.equal(
    [results[0].secondary["MB/s"].direction, results[0].secondary["B/op"].direction, environment.cores],
    ["higher", "lower", 8],
  );
});

test("two capacities are judged by their brackets", async () => {
  const capacity = (low, high) =>
    JSON.stringify({
      kind: "capacity",
      version: 1,
      sustainable_rows_per_second: low,
      unsustainable_rows_per_second: high,
      driver_limited: high === null,
    });
  const folder = scratch({ a: capacity(1000, 1040), b: capacity(800, 830), c: capacity(900, null) });
  ended(await weir(folder, "regression_report", "a", "b"), 1, /-20\.0% .* worse/);
  ended(await weir(folder, "regression_report", "a", "c"), 2, "no upper end");
});

const judged = async (a, b) => compareReports(await readReport(join(SAMPLES, a)), await readReport(join(SAMPLES, b)));
testWithSamples("real files of other tools get their known verdicts", async () => {
  const expect = ({ results }, name, ratio, verdict) => {
    const row = results.find(({ benchmark }) => benchmark.endsWith(name));
    between(row.ratio, ratio - 0.005, ratio + 0.005);
    assert.is(row.verdict + (row.weak ? " weak" : ""), verdict);
  };
  const fs2 = await judged("jmh/fs2-before.json", "jmh/fs2-after.json");
  expect(fs2, "merge2", 0.1665, "worse");
  expect(fs2, "streamParJoinUnbounded", 1.4502, "better");
  expect(await judged("go/old.txt", "go/new.txt"), "format=json", 0.828, "better weak");
  assert.ok(
    (await judged("jmh/ss-jdk17.0.9.json", "jmh/ss-jdk17.0.10.json")).results.every(
      ({ verdict }) => verdict === "inconclusive",
    ),
  );
  assert.is(
    (await judged("vitest/vitest-cleverbrush-before.json", "vitest/vitest-cleverbrush-after.json")).warnings[0].code,
    "host_shift",
  );
  between(toJmh(await readReport(join(SAMPLES, "jmh/fs2-after.json")))[0].primaryMetric.scoreError, 10.2398, 10.2399);
});

test.run();
