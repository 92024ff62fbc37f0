// Files for other libraries, run by the whole tool. No library is installed unless a test says so.
// Untimed: it may run beside another, and counts for coverage.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { byName } from "../../../testing/benching.ts";
import { between, ended } from "../../../testing/checks.ts";
import { scratch, weir, writeFiles } from "../../../testing/project.ts";
import { repository, rowsOf } from "../../../testing/repositories.ts";

const TWICE = ["-bm", "ss", "-f", "1", "-wi", "0", "-i", "2", "--output", "run"];
const LOG = 'import { appendFileSync } from "node:fs"; const log = (word) => appendFileSync("log", word + " ");';
const logOf = (folder) => readFileSync(join(folder, "log"), "utf8").trim();
const listed = async (folder, ...args) => (await weir(folder, "bench", "-lp", ...args)).lines();

test("vitest's groups, tables, skip and only give the names that vitest gives", async () => {
  const folder = scratch({
    "src/a.bench.ts": `import { bench, describe } from "vitest";
      describe("outer", async () => {
        await null;
        bench(later, () => {});
        describe.each([[1, "x"], [2, "y"]])("row %i %s", () => { bench("inner", () => {}); });
        describe.for([{ size: 8 }])("size $size", ({ size }) => { bench("is " + size, () => {}); });
        bench.skip("skipped", () => {}); bench.todo("todo"); bench.skipIf(true)("no", () => {});
        bench.runIf(true)("twice", () => {}); bench("twice", () => {});
      });
      describe.skip("off", () => { throw new Error("never"); });
      bench("shared", () => {});
      const later = "declared later";`,
    "packages/b/b.bench.js": `import { bench } from "vitest"; bench.only("shared", () => {}); bench("other", () => {});`,
    ".gitignore": "dist",
    "dist/a.bench.js": "throw 1",
    "node_modules/x/x.bench.js": "throw 1",
  });
  assert.equal(await listed(folder), [
    "packages/b/b.bench.js > shared",
    "outer > declared later",
    "outer > row 1 x > inner",
    "outer > row 2 y > inner",
    "outer > size 8 > is 8",
    "outer > twice",
    "outer > twice #2",
    "src/a.bench.ts > shared",
  ]);
  assert.equal(await listed(folder, "--file", "packages/**/*.js"), ["shared"]);
  ended(await weir(folder, "bench", "shared", ...TWICE), 0);
});

test("cases of one name are told apart by the headings that their file prints, and can be selected so", async () => {
  const folder = scratch({
    "bench/index.cjs": `const { Suite } = require("benchmark");
      for (const heading of ["Strings", "Nested arrays"]) {
        console.log("\\n# " + heading + ":");
        new Suite().add("join", () => {}).on("cycle", ({ target }) => console.log(String(target))).run();
      }
      for (const _ of [1, 2]) new Suite().add("split", () => {}).on("cycle", ({ target }) => console.log(String(target))).run();`,
  });
  assert.equal(await listed(folder), ["Strings > join", "Nested arrays > join", "split", "split #2"]);
  ended(await weir(folder, "bench", "Nested", ...TWICE), 0, "Nested arrays > join");
});

test("vitest's hooks surround the calls, and a file loads as Vite would load it", async () => {
  const folder = scratch({
    "a.bench.js": `import { afterAll, beforeAll, bench, describe } from "vitest"; ${LOG}
      import { word } from "./lib";
      beforeAll(() => { log("file"); return () => log("cleanup"); });
      describe("other", () => { beforeAll(() => log("other")); bench("b", () => {}); });
      describe("group", () => {
        afterAll(() => log("after"));
        bench("a", async () => log(await word + import.meta.env.NO_SUCH), { warmup: false, setup: (_, mode) => log(mode) });
      });`,
    "lib/index.js": 'import data from "./data.json"; export const { word } = data;',
    "lib/data.json": '{ "word": "call" }',
    "package.json": '{ "type": "module" }',
  });
  ended(await weir(folder, "bench", "group", ...TWICE), 0);
  assert.is(logOf(folder), "file other run callundefined callundefined after cleanup");
});

test("vitest 5's fixture is held at the run that is wanted, and its assertions on results do no harm", async () => {
  const folder = scratch({
    "a.bench.ts": `import { describe, expect, test, vi } from "vitest"; ${LOG}
      describe("json", () => {
        test("sizes", async ({ bench }) => {
          let size = 1;
          const first = await bench("small", () => log("small" + size)).run();
          expect(first.throughput.mean).toBeGreaterThan(10);
          size = 2;
          const both = await bench.compare(
            bench("large", { beforeEach: () => log("each") }, () => log("large" + size)),
            bench.from("stored", "./old.json"),
            { time: 10 },
          );
          size = 3;
          expect(both.get("large")).toBeFasterThan(both.get("stored"));
        });
        test("mocked", async ({ bench }) => { await bench("x", vi.fn()).run(); });
        test("plain", () => { throw new Error("never"); });
      });`,
  });
  assert.equal(await listed(folder), ["json > sizes > small", "json > sizes > large", "json > mocked"]);
  ended(await weir(folder, "bench", ...TWICE), 1, "vitest's vi.fn does not carry over", "a.bench.ts:16");
  assert.is(logOf(folder), "small1 small1 small1 each large2 each large2 small1 each large2");
});

test("each of a script's runs meets its own state, and the script neither prints nor stores empty results", async () => {
  const folder = scratch({
    "a.bench.cjs": `const fs = require("node:fs");
      const table = fs.createWriteStream("table.csv");
      process.on("exit", () => fs.rmSync("table.csv"));
      async function main() {
        const { Bench } = await import("tinybench");
        for (const size of [1, 2]) {
          fs.writeFileSync("input", "in" + size);
          const bench = new Bench({ name: "size " + size, time: 99999, warmup: false });
          bench.add("read", () => fs.appendFileSync("log", fs.readFileSync("input") + " "));
          await bench.run();
          console.table(bench.table());
          const rows = bench.tasks.map(({ name, result }) => [name, result.latency.mean]);
          fs.writeFileSync("stored.json", JSON.stringify(rows));
          fs.mkdirSync("charts/" + size, { recursive: true });
          await fs.promises.rename("stored.json", "charts/" + size + "/last.json");
          table.write("a row");
        }
        setInterval(() => {}, 1000);
        process.exit(0);
      }
      if (require.main === module) main().catch((error) => { console.error(error); process.exit(1); });`,
    "stored.json": "real",
    "table.csv": "real",
  });
  const run = await weir(folder, "bench", ...TWICE);
  ended(run, 0, "size 1 > read", "size 2 > read");
  assert.not.match(run.stderr + run.stdout, "Task name");
  assert.is(logOf(folder), "in1 in1 in1 in2 in2");
  for (const name of ["stored.json", "table.csv"]) assert.is(readFileSync(join(folder, name), "utf8"), "real");
  assert.equal(readdirSync(folder), ["a.bench.cjs", "log", "run", "stored.json", "table.csv"]);
});

test("tinybench's hooks, own durations and runSync carry over, and its concurrency is refused", async () => {
  const folder = scratch({
    "a.bench.mjs": `import { Bench } from "tinybench"; ${LOG}
      const hook = (name) => function (mode) { log(name + ":" + (mode === "run" ? this.name : mode)); };
      const hooks = Object.fromEntries(["beforeAll", "beforeEach", "afterEach", "afterAll"].map((name) => [name, hook(name)]));
      let isOpen = true;
      new Bench({ warmup: false })
        .add("t", () => { if (!isOpen) throw new Error("closed"); }, hooks)
        .add("own", async () => ({ overriddenDuration: 7 }))
        .add("removed", () => {}).remove("removed")
        .runSync();
      isOpen = false;
      await new Bench({ concurrency: "task" }).add("together", async () => {}).run();
      null.boom;`,
  });
  const run = await weir(folder, "bench", ...TWICE, "-tu", "ms");
  ended(run, 1, `tinybench's concurrency "task" does not carry over`, "a.bench.mjs threw after its run");
  const passed = "beforeAll:t beforeEach:t afterEach:t afterAll:t";
  assert.is(
    logOf(folder),
    `beforeAll:t beforeEach:t afterEach:t beforeEach:t afterEach:t afterAll:t ${passed} ${passed}`,
  );
  assert.equal(Object.keys(byName(folder)), ["t", "own", "together"]);
  assert.is(byName(folder).own.score, 7);
});

test("mitata's arguments are parameters, and each of its forms of a body runs", async () => {
  const folder = scratch({
    "a_bench.mjs": `import { bench, do_not_optimize, group, run, summary } from "mitata"; ${LOG}
      group("g", () => summary(() => {
        bench("sized $size", function* (state) {
          log("setup");
          yield () => log(state.get("size") + state.get("shape").name);
          log("end");
        }).range("size", 2, 20).args("shape", [{ name: "o" }]).gc("inner");
        bench("computed", function* () {
          let count = 0;
          yield { [0]: async () => ++count, concurrency: 2, bench: async (n) => log("n" + n) };
        });
      }));
      bench("manual", function* () { yield { manual: () => 5 }; });
      bench("loop", (state) => { for (const _ of state) do_not_optimize(Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2)); });
      bench("filtered", () => {});
      const { benchmarks } = await run({ filter: /^[^f]/ });
      console.log(benchmarks[0].runs[0].stats.avg.toFixed(1));`,
  });
  const names = ["g > sized $size", "  size = 2, 16, 20", "  shape = #1", "g > computed", "manual", "loop"];
  assert.equal(await listed(folder), names);
  ended(await weir(folder, "bench", ...TWICE, "-p", "size=5"), 0);
  assert.is(logOf(folder), `setup 5o 5o end setup 20o end n1 n2 n3 n4${" setup 20o end n1 n2".repeat(2)}`);
  assert.is(byName(folder).manual.score, 5);
  assert.ok(byName(folder).loop.score > 1.9e6);
});

test("benchmark.js's suites may be deferred, share a scope with their set-up, and start one another", async () => {
  const folder = scratch({
    "a.bench.js": `const Benchmark = require("benchmark"); const fs = require("node:fs");
      globalThis.log = (word) => fs.appendFileSync("log", word + " ");
      Benchmark.options.minSamples = 500;
      for (var size = 1; size <= 2; size++) Benchmark.Suite("s" + size).add("loop", () => log("size" + size)).run();
      const own = "own";
      const second = new Benchmark.Suite()
        .add("shared", function () { log(word); }, { setup() { var word = "shared"; } })
        .add({ name: "closure", setup() { this.word = own; }, fn() { log(this.word); } })
        .add("text", "log('text')");
      new Benchmark.Suite()
        .add("deferred", { defer: true, fn(deferred) { setTimeout(() => { log("late"); deferred.resolve(); }, 5); } })
        .on("cycle", (event) => console.log(String(event.target)))
        .on("complete", function () { console.log("Fastest is " + this.filter("fastest").map("name")); second.run(); })
        .run({ async: true });`,
  });
  ended(await weir(folder, "bench", ...TWICE), 0);
  // A fork calls each earlier case once and its own twice. One more call finds the form of a shared scope.
  const earlier = ["size1", "size2", "late", "shared shared", "own", "text"];
  const forks = earlier.map((own, at) => [...earlier.slice(0, at), own, own.split(" ")[0]].join(" "));
  assert.is(logOf(folder), forks.join(" "));
  assert.ok(byName(folder).deferred.score > 4e6);
});

test("such a file is compared, raced and profiled", async () => {
  const folder = await repository({
    "cost.mjs": "export const cost = 100;",
    "a.bench.mjs": `import { Bench } from "tinybench"; import { cost } from "./cost.mjs";
      function spin() { let sum = 0; for (let at = 0; at < 1e5; at++) sum += Math.sqrt(at); return sum; }
      await new Bench().add("a", () => ({ overriddenDuration: cost })).add("b", () => ({ overriddenDuration: 2 * cost }))
        .add("spin", spin).run();`,
  });
  writeFiles(folder, { "cost.mjs": "export const cost = 120;" });
  const fast = ["-bm", "ss", "-wi", "0", "--json", "c.out.json"];
  ended(await weir(folder, "compare", "HEAD", "--benchmark", "^a$", ...fast), 1, "worse");
  between(rowsOf(folder)[0].ratio, 1.199, 1.201);
  ended(await weir(folder, "race", "^[ab]$", ...fast), 0);
  between(rowsOf(folder)[0].ratio, 1.999, 2.001);
  ended(await weir(folder, "profile", "cpu", "--benchmark", "spin", "--", "-wi", "0", "-i", "1"), 0, "a.bench.mjs:2");
});

test("a file that is written for Weir keeps the real library", async () => {
  const folder = scratch({
    "node_modules/tinybench/index.js": "exports.isReal = true;",
    "bench/a_bench.mjs": `import { benchmark } from "weir-bench"; import { isReal } from "tinybench";
      benchmark("A", { run: () => isReal, check: (real) => real === true });`,
  });
  ended(await weir(folder, "bench", ...TWICE), 0);
});

test.run();
