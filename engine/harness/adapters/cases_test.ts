// The stand-ins in this process. `real_libraries_integration_test.ts` holds them to the libraries themselves.
import { setImmediate as nextTurn } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { registered } from "../define/registry.ts";
import Benchmark from "./benchmark_js.ts";
import { HELD, nameOf, script } from "./cases.ts";
import * as mitata from "./mitata.ts";
import { Bench } from "./tinybench.ts";
import * as vitest from "./vitest.ts";
import { runVitestCases } from "./vitest_run.ts";
import { beginFile } from "./vitest_tree.ts";

let calls = [];
const logging = (word) => () => void calls.push(word);
const PROBE = { duration: (ns) => calls.push(`${ns} ns`) };

/** Runs a file until it is held at `wanted`, and then that case for one invocation. Returns all the calls. */
async function callsUpTo(wanted, file, params = {}) {
  calls = [];
  registered.length = 0;
  beginFile([]);
  Object.assign(script, { wanted, isHeld: false, hasRun: false, counts: new Map(), sampleCalls: 3 });
  void (async () => file())().catch((thrown) => assert.is(thrown, HELD));
  for (let turns = 0; turns < 5; turns++) await nextTurn();
  if (wanted === undefined) return calls;
  const { definition } = registered.find(({ name }) => name === wanted);
  await definition.setup(params);
  await definition.beforeEach?.();
  await definition.run(undefined, PROBE);
  await definition.teardown?.();
  return calls;
}

test("a file that is only listed has no case called, and a repeated name is numbered", async () => {
  assert.equal(
    await callsUpTo(undefined, () => [1, 2].map(() => new Bench({ name: "b" }).add("a", logging("a")).runSync())),
    [],
  );
  assert.equal(
    registered.map(({ name }) => name),
    ["b > a", "b > a #2"],
  );
});

test("a name has no colours", () => {
  assert.is(nameOf(["\x1b[31m.makeRe\x1b[39m star ", undefined, "own"]), ".makeRe star > own");
});

test("tinybench's earlier cases have run, also one that throws, and its later ones are only warmed up", async () => {
  const file = async () => {
    const bench = new Bench().add("a", logging("a")).add("broken", () => null.boom);
    await bench
      .add("b", () => ({ overriddenDuration: 2 }), { afterEach: (mode) => calls.push(mode) })
      .add("c", logging("c"))
      .run();
    calls.push("report");
  };
  assert.equal(await callsUpTo("b", file), ["a", "warmup", "c", "a", "2000000 ns", "run"]);
  const concurrent = () => new Bench({ concurrency: "task" }).add("a", () => {}).run();
  assert.match(await callsUpTo("a", concurrent).catch(({ message }) => message), "concurrency");
});

test("a sample of benchmark.js has its set-up, as many calls as its count, and its teardown", async () => {
  globalThis.logged = (word) => calls.push(word);
  const file = () =>
    new Benchmark.Suite()
      .add("first", logging("first"))
      .add("take", { setup: "var left = this.count;", fn: "logged(left--);", teardown: "logged('end')" })
      .on("cycle", ({ target }) => calls.push(`cycle ${target.name}`))
      .run();
  assert.equal(await callsUpTo("take", file), ["first", "cycle first", 1, "end", 3, 2, 1, "end"]);
  assert.is(registered[1].definition.operationsPerInvocation, 3);
  const deferred = () =>
    Benchmark("late", (done) => setImmediate(() => done.resolve(calls.push("late"))), { defer: true }).run();
  assert.equal(await callsUpTo("late", deferred), ["late"]);
});

test("mitata's arguments are parameters, and an earlier case runs with the last of them", async () => {
  const file = () => {
    mitata.group("g", () => {
      mitata
        .bench("sized", function* (state) {
          yield () => calls.push(state.get("size"));
          calls.push("end");
        })
        .range("size", 1, 20);
    });
    mitata.bench("computed", function* () {
      yield { 0: () => 7, concurrency: 2, bench: (value) => calls.push(value) };
    });
    return mitata.run();
  };
  assert.equal(await callsUpTo("computed", file), [20, "end", 7, 7]);
  assert.equal(registered[0].definition.params, { size: [1, 8, 20] });
  assert.equal(await callsUpTo("g > sized", file, { size: 8 }), [8, "end"]);
});

test("vitest's hooks for all run once for each group, and its groups before its own benchmarks", async () => {
  const file = () => {
    vitest.beforeAll(logging("open"));
    vitest.afterAll(logging("close"));
    vitest.bench("own", logging("own"));
    vitest.bench.skip("skipped", logging("skipped"));
    vitest.describe.each([{ size: 1 }, { size: 2 }])("size $size", ({ size }) => {
      vitest.afterAll(logging(`left ${size}`));
      vitest.bench("inner", logging(size));
    });
    return runVitestCases();
  };
  assert.equal(await callsUpTo("own", file), ["open", 1, "left 1", 2, "left 2", "own", "close"]);
  assert.equal(
    registered.map(({ name }) => name),
    ["size 1 > inner", "size 2 > inner", "own"],
  );
});

test("vitest 5's test goes on past an earlier run, whatever it asserts of the results", async () => {
  const file = () => {
    vitest.test("t", async ({ bench }) => {
      vitest.expect(await bench("a", logging("a")).run()).toBeFasterThan(1);
      await bench.compare(bench("b", logging("b")), bench("c", logging("c")));
    });
    return runVitestCases();
  };
  assert.equal(await callsUpTo("t > c", file), ["a", "b", "c"]);
  assert.throws(() => vitest.vi.mock("x"), /vi.mock does not carry over/);
});

test.run();
