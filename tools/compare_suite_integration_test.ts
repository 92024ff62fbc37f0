// Suites under `compare`. Each body reports its own time, so no verdict depends on the machine.
// Light: one core is enough for the pairs to fit their budgets.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ended } from "../testing/checks.ts";
import { readJson, scratch, weir } from "../testing/project.ts";

const IMPORT = 'import { benchmark } from "weir-bench";\n';
const SELF_CONTAINED = ["--accept", "no_own_code"];
const verdictsIn = (folder, file = "c.json") =>
  Object.fromEntries(readJson(folder, file).results.map(({ benchmark, verdict }) => [benchmark, verdict]));

function costing(costs) {
  return scratch({
    "costs.mjs": `export default ${JSON.stringify(costs)};`,
    "bench/a_bench.ts": `${IMPORT} import costs from "../costs.mjs";
      for (const name in costs) benchmark(name, { mode: "avgt", run: (_, probe) => probe.duration(costs[name]) });`,
  });
}

test("a benchmark that looks worse gets its verdict past the budget, and a run that could have none ends with 2", async () => {
  const before = costing({ a: 100, b: 100 });
  const slower = costing({ a: 100, b: 120 });
  ended(await weir(slower, "compare", before, "--budget", "100ms", "--json", "c.json"), 1, "nothing is ruled out");
  assert.equal(verdictsIn(slower), { b: "worse", a: "inconclusive" });
  ended(
    await weir(costing({ a: 100, b: 100 }), "compare", before, "--no-affected", "--budget", "100ms"),
    2,
    "--accept undecided",
  );
});

test("a total budget that is too short still gives each benchmark a look, and the slower one a verdict", async () => {
  const slower = costing({ a: 100, b: 100, c: 130, d: 100 });
  const flags = ["--total-budget", "1s", "-w", "10ms", "--output", "run"];
  ended(await weir(slower, "compare", costing({ a: 100, b: 100, c: 100, d: 100 }), ...flags), 1, "first look");
  const { results } = readJson(slower, "run/candidate/candidate.report.json");
  assert.equal(
    results.map(({ forks }) => Math.min(5, forks.length)),
    [1, 1, 5, 1],
  );
  assert.is(verdictsIn(slower, "run/comparison.json").c, "worse");
});

test("shards cover a suite once, are joined from their comparisons or their reports, and none may be missing", async () => {
  const before = costing({ a: 100, b: 100, c: 100 });
  const after = costing({ a: 100, b: 103, c: 50 });
  for (const [shard, code] of [0, 1, 0, 0].entries()) {
    const flags = ["--shard", `${shard + 1}/4`, "-w", "10ms", "--total-budget", "40s", "--output", `s${shard + 1}`];
    ended(await weir(after, "compare", before, ...flags), code, `in shard ${shard + 1} of 4`);
  }
  const shards = ["s1", "s2", "s3", "s4"];
  const expected = { b: "worse", c: "better", a: "equivalent" };
  ended(await weir(after, "regression_report", ...shards, "--json", "c.json"), 1);
  assert.equal(verdictsIn(after), expected);
  ended(await weir(after, "regression_report", ...shards, "--allow", "b"), 0, "worse (allowed)");
  ended(await weir(after, "regression_report", "s1", "s3", "s4"), 2, "shard 2/4 is missing");
  ended(await weir(after, "regression_report", ...shards, "s1"), 2, "judged twice");

  for (const side of ["baseline", "candidate"]) {
    ended(await weir(after, "save_result", ...shards.map((shard) => `${shard}/${side}`), "--json", `${side}.json`), 0);
  }
  ended(await weir(after, "regression_report", "baseline.json", "candidate.json", "--json", "c.json"), 1, "paired");
  assert.equal(verdictsIn(after), expected);
  ended(await weir(after, "save_result", "s1/baseline", "s3/baseline"), 2, "is missing");
  ended(await weir(after, "compare", before, "--shard", "4/3"), 2, "from 1/3 to 3/3");
});

test("only what a change reaches is timed, its functions are listed, and a leak fails", async () => {
  const side = (keeps) =>
    scratch({
      "lib.mjs": `const kept = []; export const idle = () => ${keeps.length}; export const same = () => 1;
        export function parse() { const result = new Array(1000).fill(1); ${keeps} return result; }`,
      "bench/a_bench.ts": `${IMPORT} import * as lib from "../lib.mjs";
        benchmark("parse", { mode: "avgt", run: (_, probe) => probe.duration(lib.parse().length) });
        benchmark("same", { mode: "avgt", run: (_, probe) => probe.duration(lib.same()) });`,
    });
  const after = side("if (Math.random() < 1 / 64) kept.push(result);");
  const outcome = await weir(after, "compare", side(""), "-w", "10ms", "--budget", "2s", "--json", "c.json");
  ended(outcome, 1, /^Failed: parse keeps 1\d\d B alive for each call. Of 2 benchmarks, 1 runs changed code/m);
  const { changed_functions, results } = readJson(after, "c.json");
  assert.equal(changed_functions, [
    { file: "lib.mjs", name: "idle", benchmarks: [] },
    { file: "lib.mjs", name: "parse", benchmarks: ["parse"] },
  ]);
  assert.equal(
    results.filter(({ unaffected }) => unaffected).map(({ benchmark }) => benchmark),
    ["same"],
  );
});

test("code whose cost keeps growing is said not to settle, and is judged only beside its like", async () => {
  const side = () =>
    scratch({
      "bench/a_bench.ts": `${IMPORT} let calls = 0;
        benchmark("grows", { mode: "avgt", run: async (_, probe) => probe.duration(await setTimeout(1, ++calls ** 2)) });
        import { setTimeout } from "node:timers/promises";`,
    });
  const folder = side();
  ended(
    await weir(folder, "compare", side(), "--no-affected", "--json", "c.json", ...SELF_CONTAINED),
    0,
    "equivalent (weak)",
    "did not settle",
  );
  ended(await weir(folder, "bench", "-f", "2", "-i", "1", "--json", "b.json"), 0, "did not settle");
  assert.is(readJson(folder, "b.json").results[0].interval, null);
});

test("bench warms up past its default plan until the code is steady, unless a flag sets the warm-up", async () => {
  const folder = scratch({
    "bench/a_bench.ts": `${IMPORT} import { setTimeout } from "node:timers/promises"; let calls = 0;
      benchmark("late", { mode: "avgt", run: async (_, probe) => probe.duration(await setTimeout(1, Math.max(100, 1e9 / 1.005 ** ++calls))) });`,
  });
  const scoreWith = async (...flags) => {
    ended(await weir(folder, "bench", "-f", "1", "-i", "1", "--json", "b.json", ...flags), 0);
    return readJson(folder, "b.json").results[0].score;
  };
  assert.is(await scoreWith(), 100);
  assert.ok((await scoreWith("-wi", "1")) > 1000);
});

test("forks that clash because they drew the same random name are run again without shared seeds", async () => {
  const shared = scratch();
  const side = () =>
    scratch({
      "bench/a_bench.ts": `${IMPORT} import { mkdirSync } from "node:fs";
        benchmark("a", { setup: () => mkdirSync(${JSON.stringify(shared)} + "/" + Math.random()), run: (_, probe) => probe.duration(9) });`,
    });
  ended(
    await weir(side(), "compare", side(), "--no-affected", "-w", "10ms", "--budget", "20s", ...SELF_CONTAINED),
    0,
    "1 equivalent",
  );
});

test("a cold synchronous body gets no row for CPU time, and its pairs record their luck", async () => {
  const side = () =>
    scratch({ "bench/a_bench.ts": `${IMPORT} benchmark("a", { run: () => JSON.stringify([...Array(99).keys()]) });` });
  for (const flags of [[], ["--node-args=--no-predictable"]]) {
    const folder = side();
    await weir(folder, "compare", side(), "--no-affected", "-wi", "0", "--budget", "4s", "--output", "run", ...flags);
    assert.equal(
      readJson(folder, "run/comparison.json").results.map(({ metric }) => metric),
      ["score"],
    );
    const [baseline, candidate] = ["baseline", "candidate"].map(
      (name) => readJson(folder, `run/${name}/${name}.report.json`).results[0],
    );
    assert.is(candidate.node_args.includes("--predictable"), flags.length === 0);
    assert.equal(baseline.node_args_by_fork, candidate.node_args_by_fork);
    if (flags.length === 0) assert.is(new Set(candidate.node_args_by_fork.map(String)).size, candidate.forks.length);
  }
});

test.run();
