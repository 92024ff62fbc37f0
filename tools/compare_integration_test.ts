// Slowdowns in real time. They are large, so that a busy machine does not change the verdict.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, ended } from "../testing/checks.ts";
import { readJson, scratch, weir } from "../testing/project.ts";

const SPIN =
  "function spin(steps, x = 1) { for (let i = 0; i < steps; i++) x = Math.imul(x ^ (x >>> 15), 0x2c1b3c6d); return x; }\n";
const BENCH =
  'import { benchmark } from "weir-bench"; import { work } from "../work.mjs"; benchmark("Work", { run: work });';

async function compared(before, after, ...flags) {
  const [base, candidate] = [before, after].map((code) =>
    scratch({ "work.mjs": SPIN + code, "bench/a_bench.ts": BENCH }),
  );
  ended(await weir(candidate, "compare", base, "--json", "c.json", "--budget", "60s", ...flags), 1);
  const comparison = readJson(candidate, "c.json");
  return {
    ...comparison,
    worse: comparison.results.filter(({ verdict }) => verdict === "worse").map(({ metric }) => metric),
  };
}

test("--explain names the changed function alone, and its gain is the table's slowdown", async () => {
  const code = (
    steps,
  ) => `function parse(x = 3) { for (let i = 0; i < ${steps}; i++) x = Math.imul(x ^ (x >>> 13), 0x2c1b3c6d); return x; }
    export const work = () => spin(8000) + parse();`;
  const { explanations, results } = await compared(code(1000), code(5000), "--explain");
  const [{ functions }] = explanations;
  assert.equal(
    functions.map(({ name, file, line, source_changed }) => [name, file, line, source_changed]),
    [["parse", "work.mjs", 2, true]],
  );
  const slowdownNs = 1e9 / results[0].candidate_score - 1e9 / results[0].baseline_score;
  between(functions[0].gained_ns / slowdownNs, 0.8, 1.2);
});

test("one slow call in 500 counts in full, and so does a pause each second", async () => {
  const plain = "export const work = () => spin(1000);";
  assert.equal((await compared(plain, "let n = 0; export const work = () => spin(++n % 500 ? 1000 : 150000);")).worse, [
    "score",
  ]);
  const pausing = `let n = 0, next = Date.now() + 1000;
    export const work = () => { if (++n % 100 === 0 && Date.now() > next) { spin(1.5e8); next = Date.now() + 1000; } return spin(1000); };`;
  assert.equal((await compared(plain, pausing)).worse, ["score"]);
});

test("more garbage is judged as bytes, and work on another thread as CPU time", async () => {
  const garbage = (length) => `export const work = () => new Array(${length}).fill(spin(20000));`;
  assert.ok((await compared(garbage(100), garbage(200), "-prof", "gc")).worse.includes("gc.alloc.rate.norm"));
  const hidden = `import { Worker } from "node:worker_threads"; const bell = new Int32Array(new SharedArrayBuffer(4)); let worker;
    export function work() {
      worker ??= new Worker(spin + "; const bell = require('worker_threads').workerData; for (;;) { Atomics.wait(bell, 0, 0); Atomics.sub(bell, 0, 1); spin(100000); }", { eval: true, workerData: bell });
      Atomics.add(bell, 0, 1); Atomics.notify(bell, 0); return spin(200000);
    }`;
  assert.ok((await compared("export const work = () => spin(200000);", hidden)).worse.includes("cpu_time"));
});

test("calibrate finds a large planted slowdown and names the threshold", async () => {
  const folder = scratch();
  ended(
    await weir(folder, "calibrate", "--sizes", "40", "--trials", "1", "--budget", "30s", "--json", "c.json"),
    0,
    "--threshold 20",
  );
  assert.equal(
    readJson(folder, "c.json").trials.map(({ verdict }) => verdict),
    ["worse", "equivalent"],
  );
});

test("calibrate plants its slowdown in the user's own benchmark, also where each call gets a fresh input", async () => {
  const folder = scratch({
    "bench/a_bench.ts": `import { benchmark } from "weir-bench";
      benchmark("Own", { threshold: 50, beforeEach: () => [100], run: (input, probe) => probe.duration(input.pop()) });`,
  });
  const flags = ["--benchmark", "Own", "--sizes", "10", "--trials", "1", "-w", "10ms", "--json", "c.json"];
  ended(await weir(folder, "calibrate", ...flags), 0, "--threshold 5");
  const [planted] = readJson(folder, "c.json").trials;
  assert.equal([planted.body, planted.verdict], ["Own", "worse"]);
  between(planted.change_percent, -9.2, -9);
});

test("race gives the ratio of each value of a parameter to the first", async () => {
  const folder = scratch({
    "bench/a_bench.ts":
      'import { benchmark } from "weir-bench"; benchmark("A", { mode: "avgt", params: { ns: [100, 250] }, run: ({ ns }, probe) => probe.duration(ns) });',
  });
  ended(await weir(folder, "race", "--by", "ns"), 0, /ns=250\) +100 +250 +ns\/op +2\.50/);
});

test.run();
