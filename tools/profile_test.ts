import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, ended } from "../testing/checks.ts";
import { readJson, scratch, weir } from "../testing/project.ts";

const loop = (steps) => `{ for (let i = 0; i < ${steps}; i++) x = Math.imul(x ^ (x >>> 15), 0x2c1b3c6d); return x; }`;
const folder = scratch({
  "work.ts": `type Seed = number;\n\nfunction heavy(x: Seed) ${loop(7000)}\nfunction light(x: Seed) ${loop(3000)}\nexport const mix = (): number => light(heavy(1));`,
  "thread.ts": `import { parentPort } from "node:worker_threads"; import { mix } from "./work.ts";
    parentPort.on("message", () => { let sum = 0; for (let i = 0; i < 2000; i++) sum += mix(); parentPort.postMessage(sum); });`,
  "bench/a_bench.ts": `import { once } from "node:events"; import { Worker } from "node:worker_threads"; import { benchmark } from "weir-bench"; import { mix } from "../work.ts";
    benchmark("P.main", { run: mix });
    benchmark("P.worker", { setup: () => new Worker(new URL("../thread.ts", import.meta.url)), run: (worker) => { worker.postMessage(0); return once(worker, "message"); }, teardown: (worker) => worker.terminate() });
    function contend(cell) { return Atomics.wait(cell, 0, 0, 10); }
    benchmark("P.blocks", { setup: () => new Int32Array(new SharedArrayBuffer(4)), run: (cell) => [contend(cell), mix()] });
    function allocate() { return new Array(1000).fill(0); }
    benchmark("P.allocates", { run: () => allocate() });
    benchmark("P.throws", { run() { throw new Error("boom"); } });`,
});
const PLAN = ["--", "-wi", "1", "-w", "100ms", "-i", "1", "-r"];

async function profiled(mode, name, time = "300ms") {
  ended(await weir(folder, "profile", mode, "--benchmark", name, "--output", mode + name, ...PLAN, time), 0);
  const { profiles, results } = readJson(folder, mode + name, "profile.json");
  return { ...profiles[0], result: results[0] };
}

for (const name of ["main", "worker"]) {
  test(`a function with 70% of the time is found with its file and line, on the ${name} thread`, async () => {
    const [top] = (await profiled("cpu", name, "2s")).functions;
    assert.equal([top.name, top.file, top.line], ["heavy", "work.ts", 3]);
    between(top.self_percent, 60, 80);
  });
}

test("blocking shows in wall and lock and not in cpu, and one failed mode costs no other", async () => {
  ended(
    await weir(
      folder,
      "profile_benchmarks",
      "profile",
      "all",
      "--capture",
      "--benchmark",
      "blocks",
      "--output",
      "all",
      ...PLAN,
      "300ms",
    ),
    0,
  );
  const share = (mode) =>
    readJson(folder, "all", mode, "profile.json").profiles[0].functions.find(({ name }) => name === "contend")?.total ??
    0;
  for (const mode of ["wall", "lock"]) between(share(mode), 200, 400, mode);
  between(share("cpu"), 0, 30);
  assert.ok(readJson(folder, "all/trace/trace-1.json").traceEvents.some(({ name }) => /Compile|Optimize/.test(name)));
  ended(
    await weir(folder, "profile_benchmarks", "profile", "cpu", "--capture", "--benchmark", "throws", ...PLAN, "10ms"),
    1,
    /cpu .*boom/,
    /trace .*boom/,
  );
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

test("several matches are listed with their selectors, and jfr points to trace", async () => {
  ended(await weir(folder, "profile", "cpu", "--benchmark", "P"), 2, "--benchmark '^P\\.main$'");
  ended(await weir(folder, "profile_benchmarks", "capture", "jfr"), 2, "capture trace");
});

test.run();
