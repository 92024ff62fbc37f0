import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ended } from "../../../testing/checks.ts";
import { ROOT, readJson, scratch, weir } from "../../../testing/project.ts";

const HEAD = `import { benchmark, streamBenchmark } from "weir-bench";
  import { createReadStream } from "node:fs";
  import { readFile } from "node:fs/promises";
  import { createServer } from "node:http";
  import { PassThrough, Readable } from "node:stream";
  import { promisify } from "node:util";
  import { createGzip, gzip, gzipSync } from "node:zlib";
  const self = new URL(import.meta.url);
  const save = () => new Promise((done) => setTimeout(done, 5));
  const shuffled = () => Array.from({ length: 2000 }, (_, at) => (at * 7919) % 2003);
  const ascending = (list) => list.sort((a, b) => a - b);
  const drain = async (rows) => { let count = 0; for await (const _ of rows) count++; return count; };
  function* numbers() { yield* shuffled(); }`;
const BRIEF = ["-f", "1", "-wi", "0", "-i", "1", "-r", "40ms", "--json", "out.json"];

function findingOf({ warnings, failure }) {
  if (failure) return /spent/.test(failure.cause) ? "spent" : failure.cause;
  return warnings.flatMap(({ code }) => (["unawaited_work", "input_changed"].includes(code) ? [code] : [])).join();
}

/** Each definition is a benchmark of its own, and all must have the same finding. */
async function expectOfEach(expected, definitions, ...flags) {
  const declared = Object.entries(definitions).map(([name, text]) =>
    text.startsWith("{") ? `benchmark("${name}", ${text});` : text,
  );
  const folder = scratch({ "bench/a_bench.mjs": [HEAD, ...declared].join("\n") });
  ended(await weir(folder, "bench", ...BRIEF, ...flags), { spent: 1, "": 0 }[expected] ?? 2);
  assert.equal(
    readJson(folder, "out.json").results.map((result) => [result.benchmark, findingOf(result)]),
    Object.keys(definitions).map((name) => [name, expected]),
  );
}

test("promises, timers and I/O that a body does not wait for are warned of", () =>
  expectOfEach("unawaited_work", {
    listOfPromises: "{ run: () => [1, 2].map(save) }",
    notReturned: "{ run() { save(); } }",
    oneOfTwo: "{ async run() { await save(); save(); } }",
    longTimer: "{ run() { setTimeout(() => {}, 60_000); } }",
    file: "{ run() { gzipSync('x'); readFile(self); } }",
    callback: "{ setup: () => Buffer.from(shuffled().join()), run(bytes) { gzip(bytes, () => {}); } }",
    afterTheClock: "{ beforeEach: shuffled, run(list) { Promise.resolve(list).then(ascending); } }",
  }));

test("a body that makes its own input cheaper or dearer is warned of", () =>
  expectOfEach("input_changed", {
    sorted: "{ setup: shuffled, run: ascending }",
    inField: "{ setup: () => ({ list: shuffled(), sort: ascending }), run: ({ list, sort }) => sort(list) }",
    typed:
      "{ setup: () => new Uint16Array(shuffled()), run: (list) => list.forEach((n, at) => { if (n) list[at] = (n / 7).toFixed(9) * 0; }) }",
    emptied: "{ setup: shuffled, run(list) { let text = ''; while (list.length) text += list.pop(); return text; } }",
    grown: "{ setup: () => [], run: (list) => list.push(...shuffled()) && list.join() }",
    memo: "{ setup: () => new Map(), run: (memo) => memo.get(1) ?? memo.set(1, ascending(shuffled())) }",
  }));

test("a stream or a generator that was spent by the first call fails, wherever the body keeps it", async () => {
  const inInput = {
    node: "{ setup: () => Readable.from(shuffled()), run: drain }",
    web: "{ setup: () => ({ rows: Readable.toWeb(Readable.from([1, 2])) }), run: ({ rows }) => drain(rows) }",
    shared: 'const one = new PassThrough(); streamBenchmark("shared", { input: "text", stream: () => one });',
  };
  await expectOfEach("spent", inInput, "-bm", "ss", "-i", "2");
  await expectOfEach("spent", {
    ...inInput,
    generator: "{ setup: numbers, run: (rows) => [...rows].length }",
    iterator: "{ setup: () => new Set(shuffled()).values(), run: (rows) => [...rows].length }",
    matches: "{ setup: () => ({ found: 'a b'.matchAll(/a/g) }), run({ found }) { for (const _ of found); } }",
    asyncGenerator: "{ setup: async function* () { yield 1; }, run: drain }",
    closure: 'const rows = Readable.from(shuffled()); benchmark("closure", { run: () => drain(rows) });',
  });
});

test("an honest body gets no warning, although it keeps state, defers work or closes things late", () =>
  expectOfEach("", {
    awaited: "{ run: () => Promise.all([1, 2].map(save)) }",
    copied: "{ setup: shuffled, beforeEach: (list) => [...list], run: ascending }",
    refilled: `{ setup: () => ({ list: [] }), beforeEach: (state) => (state.list = shuffled()), run: ascending }`,
    reversed: "{ setup: shuffled, run: (list) => list.reverse() }",
    cursor: `{ setup: () => ({ at: 0, sizes: [2000, 1, 1, 1, 1], out: [0] }),
      run(state) { state.out[0]++; return ascending(shuffled().slice(0, state.sizes[state.at++ % 5])); } }`,
    logged: "{ setup: () => [], run: (log) => log.push(Math.random()) }",
    cleared: "{ async run() { const timer = setTimeout(() => {}, 1000); await null; clearTimeout(timer); } }",
    unreferenced: "{ async run() { await readFile(self); setTimeout(() => {}, 1000).unref(); } }",
    debounced: "{ setup: () => ({}), run(state) { clearTimeout(state.timer); state.timer = setTimeout(save, 5); } }",
    deferred: "{ run() { queueMicrotask(shuffled); } }",
    neverSettled: "{ setup: () => setInterval(() => {}, 1), run: () => [new Promise(() => {})] }",
    fileStream: "{ run: () => drain(createReadStream(self)) }",
    zipped: "{ run: () => promisify(gzip)(gzipSync('text')) }",
    emptyGenerator: "{ run: () => [...(function* () {})()] }",
    renewed: `{ setup: () => ({ rows: [1].values() }),
      run(state) { if (state.rows.next().done) state.rows = [1].values(); } }`,
    endless: "{ setup: function* () { for (;;) yield 1; }, run: (rows) => rows.next() }",
    http: `{ setup: () => new Promise((ready) => createServer((_, reply) => reply.end("ok")).listen(0, "127.0.0.1",
        function () { ready(this.address().port); })),
      run: async (port) => (await fetch("http://127.0.0.1:" + port)).text() }`,
    stream: 'streamBenchmark("stream", { input: "text", stream: () => createGzip() });',
  }));

test("six real libraries get no warning", async () => {
  const folder = scratch();
  ended(await weir(folder, "bench", "--file", join(ROOT, "benchmarks/real/declared.ts"), ...BRIEF), 0);
  assert.equal(readJson(folder, "out.json").results.map(findingOf), Array(6).fill(""));
});

test("the warning stands beside the verdict of compare and of race", async () => {
  const sorts = ["a", "b"].map((name) => `benchmark("${name}", { setup: shuffled, run: ascending });`);
  const side = () => scratch({ "bench/a_bench.mjs": [HEAD, ...sorts].join("\n") });
  const brief = ["-w", "10ms", "--budget", "300ms"];
  const said = /[ab]: run changes what setup gave it/;
  assert.match(
    (await weir(side(), "compare", side(), "--no-affected", "--benchmark", "a", "--accept", "no_own_code", ...brief))
      .stdout,
    said,
  );
  ended(await weir(side(), "race", ...brief), 0, said);
});

test.run();
