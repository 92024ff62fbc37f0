// Each file is run by its own library and by Weir. Both must make the same calls, in the same order and state.
// Untimed: it may run beside another.
import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { byName } from "../../../testing/benching.ts";
import { ended } from "../../../testing/checks.ts";
import { ROOT, scratch, weir, writeFiles } from "../../../testing/project.ts";

const BRIEF = ["-f", "1", "-wi", "0", "-i", "1", "-r", "20ms", "--output", "run"];
const LOG = join(scratch(), "log");
/** Writes each word once, so that a library's thousands of calls cost no more than Weir's few. */
const LOGGER = `const seen = new Set();
  globalThis.log = (word) => void (seen.has(word) || (seen.add(word), process.getBuiltinModule("node:fs").appendFileSync(${JSON.stringify(LOG)}, process.pid + " " + word + "\\n")));`;

/** The words of the last process that wrote. Weir has an earlier one list the file. */
function takeLog() {
  const lines = readFileSync(LOG, "utf8").trim().split("\n");
  const pid = `${Number.parseInt(lines.at(-1), 10)} `;
  rmSync(LOG);
  return lines.filter((line) => line.startsWith(pid)).map((line) => line.slice(pid.length));
}

/** `last` selects the case that the library runs last, so that Weir's fork has passed all the others. */
async function sameCalls(folder, command, last) {
  ended(await $({ cwd: folder, nothrow: true, quiet: true })`${command}`, 0);
  const real = takeLog();
  ended(await weir(folder, "bench", last, ...BRIEF), 0);
  assert.equal(takeLog(), real);
  return real;
}

function withLibraries(files) {
  const folder = scratch(files);
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  return folder;
}

test("tinybench warms every task up and then runs each, with its hooks, its events and its clock", async () => {
  const folder = withLibraries({
    "bench/index.mjs": `import { Bench } from "tinybench"; ${LOGGER}
      const cache = new Map();
      let phase;
      const hooks = (name) => Object.fromEntries(["beforeAll", "beforeEach", "afterEach", "afterAll"].map((hook) => [hook, (mode) => log([name, hook, mode].join())]));
      const bench = new Bench({ time: 1, warmupTime: 1, setup: (task, mode) => log([task.name, "setup", (phase = mode)].join()), teardown: (task, mode) => log([task.name, "teardown", mode].join()) });
      bench.add("get", () => log(["get", phase, cache.has(1)].join()), { ...hooks("get"), async: false });
      bench.add("set", async () => { cache.set(1); log("set " + phase); }, hooks("set"));
      bench.add("timed", () => { const from = bench.now(); log(["timed", phase, cache.size].join()); return { overriddenDuration: bench.now() - from + 0.01 }; }, { async: false });
      bench.addEventListener("cycle", ({ task }) => task.name !== "timed" && log("cycle " + task.name));
      await bench.run();`,
  });
  assert.ok((await sameCalls(folder, ["node", "bench/index.mjs"], "timed")).includes("get,run,true"));
});

test("mitata runs its cases in order, each within its generator", async () => {
  const folder = withLibraries({
    "test/bench.mjs": `import { bench, group, run } from "mitata"; ${LOGGER}
      const cache = new Map();
      group("g", () => {
        bench("set", function* () { log("before"); yield () => { cache.set(1); log("set"); }; log("after"); });
      });
      bench("get", () => log("get " + cache.size));
      await run();`,
  });
  assert.equal(await sameCalls(folder, ["node", "test/bench.mjs"], "get"), ["before", "set", "after", "get 1"]);
});

test("benchmark.js sets each sample up for its count, after the earlier cases and their events", async () => {
  const folder = withLibraries({
    "benchmark/queue.cjs": `const Benchmark = require("benchmark"); ${LOGGER}
      Object.assign(Benchmark.options, { maxTime: 0.01, minTime: 0.005, minSamples: 2 });
      globalThis.state = { filled: false, cycles: 0 };
      new Benchmark.Suite()
        .add("fill", () => { state.filled = true; log("fill"); }, { onStart: () => log("start fill"), onComplete: () => log("complete fill") })
        .add("take", {
          setup() { log("setup"); var jobs = Array(this.count).fill(1); },
          fn() { log(["take", jobs.pop(), state.filled, state.cycles].join()); },
          teardown() { log("left " + jobs.length); },
        })
        .on("start", () => log("start"))
        .on("cycle", () => state.cycles++)
        .run();`,
  });
  const calls = await sameCalls(folder, ["node", "benchmark/queue.cjs"], "take");
  assert.equal(calls.slice(-3), ["setup", "take,1,true,1", "left 0"]);
});

test("cronometro runs a test between its hooks, with no other test before it", async () => {
  const folder = withLibraries({
    "benchmark/parse.mjs": `import cronometro from "cronometro"; ${LOGGER}
      let isFilled = false;
      await cronometro({
        fill() { isFilled = true; },
        take: {
          before(done) { setTimeout(() => done(log("before"))); },
          test(done) { setImmediate(() => done(log("take " + isFilled))); },
          async after() { log("after"); },
        },
      }, { iterations: 10, warmup: false });`,
  });
  assert.equal(await sameCalls(folder, ["node", "benchmark/parse.mjs"], "take"), ["before", "take false", "after"]);
});

test("cases that are declared in workers get their worker's data", async () => {
  const folder = withLibraries({
    "package.json": '{ "scripts": { "bench": "node speed/all.js" } }',
    "speed/all.js": `const { Worker } = require("node:worker_threads"); const { once } = require("node:events");
      (async () => { for (const size of [1, 2]) await once(new Worker(require("node:path").join(__dirname, "one.js"), { workerData: { size } }), "exit"); })();`,
    "speed/one.js": `const { workerData, isMainThread } = require("node:worker_threads"); ${LOGGER}
      new (require("tinybench").Bench)({ time: 1, warmup: false }).add("size " + workerData.size, () => log([workerData.size, isMainThread].join())).run();`,
  });
  assert.equal((await weir(folder, "bench", "-l")).lines(), ["size 1", "size 2"]);
  assert.equal(await sameCalls(folder, ["node", "speed/all.js"], "size 2"), ["1,false", "2,false"]);
});

const installed = scratch({ "package.json": "{}" });

function withVitest(files) {
  const folder = scratch({ "package.json": '{ "type": "module" }', ...files });
  symlinkSync(join(installed, "node_modules"), join(folder, "node_modules"));
  return folder;
}

const VITEST = ["node", "node_modules/vitest/vitest.mjs", "bench", "--run"];
const FEW = "{ time: 1, warmupTime: 1 }";

test("vitest runs a group's benchmarks after its groups, and spreads a table only if all its rows are lists", async () => {
  await $({ cwd: installed, quiet: true })`npm install --no-audit --no-fund vitest@4 happy-dom`;
  const folder = withVitest({
    "a.bench.js": `import { bench, describe } from "vitest"; ${LOGGER}
      let calls = new Set();
      const body = (...words) => () => { calls.add(JSON.stringify(words)); log(JSON.stringify(words) + calls.size); };
      bench("last", body("last"), ${FEW});
      describe.each([[1, 2], [3, 4]])("lists %s", (...row) => bench("b", body(row), ${FEW}));
      describe.each([[5, 6], 7])("mixed %s", (...row) => bench("b", body(row), ${FEW}));`,
  });
  assert.equal(await sameCalls(folder, VITEST, "last"), ["[[1,2]]1", "[[3,4]]2", "[[[5,6]]]3", "[[7]]4", '["last"]5']);
});

test("a project's aliases, defines, variables, conditions, setup files, include and environment are vitest's own", async () => {
  const folder = withVitest({
    "vitest.config.js": 'export default { test: { projects: ["packages/*"] } };',
    "packages/a/package.json":
      '{ "type": "module", "imports": { "#mode": { "fast": "./src/fast.js", "default": "./src/slow.js" } } }',
    "packages/a/vitest.config.ts": `import { defineConfig } from "vitest/config";
      export default defineConfig({
        define: { __LEVEL__: "3", "import.meta.env.FLAG": '"on"' },
        resolve: { conditions: ["fast"], alias: [{ find: /^~(.*)$/, replacement: import.meta.dirname + "/src/$1" }] },
        test: { env: { WORD: "set" }, setupFiles: ["./setup.ts"], environment: "happy-dom", benchmark: { include: ["speed/*.js"] } },
      });`,
    "packages/a/setup.ts": `${LOGGER} globalThis.prepared = true as boolean;`,
    "packages/a/src/fast.js": 'export default "fast";',
    "packages/a/src/slow.js": 'export default "slow";',
    "packages/a/src/lib.js": `import mode from "#mode"; const { DEV, MODE, WORD } = import.meta.env;
      export const facts = () => [mode, __LEVEL__, import.meta.env.FLAG, DEV, MODE, WORD, process.env.NODE_ENV, prepared, typeof document].join();`,
    "packages/a/speed/one.js": `import { bench } from "vitest"; import { facts } from "~lib"; bench("one", () => log(facts()), ${FEW});`,
    "packages/a/left_out.bench.js": 'import { bench } from "vitest"; bench("left out", () => log("left out"));',
  });
  const [facts] = await sameCalls(folder, VITEST, ".");
  assert.match(facts, /^fast,3,on,true,\w+,set,test,true,object$/);
  assert.equal(Object.keys(byName(folder)), ["one"]);
});

test("a plugin that rewrites a loaded file is refused by name, and one that finds a file is followed", async () => {
  const config = (plugin) => ({ "vitest.config.js": `export default { plugins: [${plugin}] };` });
  const folder = withVitest({
    ...config(
      '{ name: "finder", resolveId: (id) => (id === "lib" ? import.meta.dirname + "/lib.js" : null), transform: () => null }',
    ),
    "lib.js": "export const word = 'plain';",
    "a.bench.js": `import { bench } from "vitest"; import { word } from "lib"; ${LOGGER} bench("a", () => log(word), ${FEW});`,
  });
  assert.equal(await sameCalls(folder, VITEST, "a"), ["plain"]);
  writeFiles(folder, {
    ...config('{ name: "shouter", transform: (code) => code.replace("plain", "LOUD") }'),
    "a.bench.js": 'import { bench } from "vitest"; import { word } from "./lib.js"; bench("a", () => word);',
  });
  ended(await weir(folder, "bench", "-l"), 2, "plugin shouter rewrites lib.js", "--accept vite_plugin");
  ended(await weir(folder, "bench", "-l", "--accept", "vite_plugin"), 0);
});

test("expect is the project's own vitest's", async () => {
  const source = (value) =>
    `import { bench, expect } from "vitest"; bench("is ${value}", () => { expect({ a: 1, b: undefined }).toEqual({ a: ${value} }); });`;
  const files = { "a.bench.ts": source(1), "b.bench.ts": source(2) };
  ended(await weir(scratch(files), "bench", "is 1", ...BRIEF), 1, "vitest's expect does not carry over");
  const folder = withVitest(files);
  ended(await weir(folder, "bench", ...BRIEF), 1, "to deeply equal");
  assert.is(byName(folder)["is 1"].failure, null);
});

test.run();
