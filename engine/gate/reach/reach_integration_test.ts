// Untimed: it may run beside another, and counts for coverage.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch, writeFiles } from "../../../testing/project.ts";
import { changeBetween } from "../../../tools/gate/changed_code.ts";
import { discover } from "../../harness/define/discover.ts";
import { sidesOf } from "../../harness/define/select.ts";
import { forgetBuilt } from "../../runtime/build/build_graph.ts";
import { reachOf } from "./reach.ts";

const { signal } = new AbortController();

/** Gives a function that makes one edit in the candidate, and returns the benchmarks that would be timed. */
async function project(files) {
  const [before, after] = [scratch(files), scratch(files)];
  const origins = Object.keys(files)
    .filter((file) => file.includes("bench."))
    .map((file) => ({ folder: after, file: join(after, file), line: 1 }));
  const { declared, broken } = await discover(origins);
  assert.equal(broken, []);
  const twins = sidesOf(declared).map((side) => [JSON.parse(JSON.stringify(side).replaceAll(after, before)), side]);
  return async (file, from, to) => {
    const text = file in files ? readFileSync(join(after, file), "utf8") : "";
    assert.ok(text.includes(from), `${file} lacks ${from}`);
    writeFiles(after, { [file]: text.replace(from, to) });
    forgetBuilt(after);
    const reaches = await reachOf(twins, await changeBetween([{ root: before }, { root: after }]), {
      signal,
      onFile() {},
    });
    if (file in files) writeFiles(after, { [file]: text });
    else rmSync(join(after, file));
    const named = reaches.map(({ isReached, doubt }, at) => (isReached || doubt ? [twins[at][1].name, doubt] : []));
    return named.flatMap((one) => (one.length > 0 ? one.filter(Boolean).join(":") : [])).join(" ");
  };
}

async function check(files, edits) {
  const timedAfter = await project(files);
  for (const [file, from, to, expected] of edits)
    assert.is(await timedAfter(file, from, to), expected, `${file}: ${from} to ${to}`);
}

const declaring = (bodies) =>
  Object.entries(bodies)
    .map(([name, run]) => `benchmark("${name}", { run: ${run} });`)
    .join("\n");

test("in ES modules, a change reaches the benchmarks that name it, however rarely they run it", () =>
  check(
    {
      "package.json": '{"type":"module"}',
      "src/index.ts": `export * from "./sum.ts"; export { Queue } from "./queue.ts"; export * as text from "./text.ts";
        export { emit } from "./events.ts"; import "./plugin.ts";`,
      "src/sum.ts": `import sizes from "./sizes.json" with { type: "json" };
        const PASSES: number = 1; // Once.
        export const sum = (): number => PASSES + 1;
        export function size() { return sizes.small; }
        export function unused() { return 1; }`,
      "src/sizes.json": '{"small":1}',
      "src/base.ts": "export class Base { flush() { return 1; } describe() { return 2; } toJSON() { return 3; } }",
      "src/queue.ts": `import { Base } from "./base.ts";
        export class Queue extends Base { calls = 0; add() { if (++this.calls % 10_000 === 0) this.flush(); } peek() { return 4; } }`,
      "src/text.ts": `const upper = (text) => text.toUpperCase(); const lower = (text) => text.toLowerCase();
        const CASES = { upper, lower }; export const convert = (kind) => CASES[kind]("a"); export const trim = () => " a".trim();`,
      "src/events.ts": `const listeners = []; let calls = 0;
        export const listen = (listener) => listeners.push(listener);
        export function emit() { if (++calls % 10_000 === 0) for (const listener of listeners) listener(); }`,
      "src/plugin.ts": `import { listen } from "./events.ts"; function rarely() { return 5; } const handle = listen(rarely);`,
      "a_bench.ts": `import { benchmark } from "weir-bench"; import { sum, size, Queue, text, emit } from "./src/index.ts";

        ${declaring({ sum: "sum", size: "() => size()", convert: '() => text.convert("upper")', emit: "() => emit()" })}
        benchmark("add", { setup: () => new Queue(), run: (queue) => queue.add() });
        benchmark("any", { setup: () => new Queue(), run: (queue) => queue[["a", "dd"].join("")]() });`,
    },
    [
      ["src/sum.ts", ": number = 1; // Once.", "\n\n=   0x1;", ""],
      ["src/sum.ts", "return 1;", "return 2;", ""],
      ["src/sum.ts", "export function unused", "export const added = 1; export function unused", ""],
      ["src/sum.ts", "number = 1", "number = 3", "sum"],
      ["src/sizes.json", "1", "2", "size"],
      ["src/base.ts", "return 1", "return 0", "add any"],
      ["src/base.ts", "return 2", "return 0", "any"],
      ["src/base.ts", "return 3", "return 0", "add any"],
      ["src/queue.ts", "peek()", "flush()", "add any"],
      ["src/text.ts", "toLowerCase", "toLocaleLowerCase", "convert"],
      ["src/index.ts", "export { emit }", "export { listen as emit }", "emit"],
      ["src/plugin.ts", "return 5", "return 6", "sum size convert emit add any"],
      ["src/sum.ts", "const PASSES", "globalThis.debug = true; const PASSES", "sum size convert emit add any"],
    ],
  ));

test("in CommonJS, so does a change of an export, a prototype's method or a package", () =>
  check(
    {
      "index.js": `const { parse } = require("./lib/parse"); const tools = require("./lib/tools");
        function Router() { this.calls = 0; }
        Router.prototype.find = function () { if (++this.calls % 10000 === 0) this.compact(); };
        Router.prototype.compact = function () { return tools.pack(); };
        Router.prototype.print = function () { return 1; };
        module.exports = { Router, parse, twice() { return Date.now() < 0 && this.parse(); }, ...require("./lib/more") };`,
      "lib/parse.js": "exports.parse = exports.other = void 0; exports.parse = () => 2; exports.other = () => 3;",
      "lib/tools.js": "module.exports.pack = () => 4; module.exports.unpack = () => 5;",
      "lib/more.js": 'const dep = require("dep"); module.exports = { more: () => dep() };',
      "node_modules/dep/package.json": '{"main":"a.js"}',
      "node_modules/dep/a.js": "module.exports = () => 6;",
      "a_bench.cjs": `const { benchmark } = require("weir-bench"); const lib = require("./index.js");
        ${declaring({ parse: "() => lib.parse()", twice: "() => lib.twice()", more: "() => lib.more()" })}
        benchmark("find", { setup: () => new lib.Router(), run: (router) => router.find() });`,
    },
    [
      ["lib/parse.js", "3", "0", ""],
      ["lib/tools.js", "5", "0", ""],
      ["index.js", "return 1", "return 0", ""],
      ["lib/parse.js", "2", "0", "parse twice"],
      ["lib/tools.js", "4", "0", "find"],
      ["lib/more.js", "dep() }", "dep(1) }", "more"],
      ["node_modules/dep/a.js", "6", "7", "parse twice more find"],
      ["node_modules/dep/package.json", "{", '{"version":"2.0.0",', "parse twice more find"],
    ],
  ));

const RARELY = "Date.now() < 0 &&";
/** In each, `run` can come to the 111 by a way that its own text does not show. */
const DETOURS = {
  "a closure's state":
    "const make = () => { let n; return { use: (m) => (n = m), get: () => n }; }; const config = make(); const used = config.use(111); exports.run = () => config.get();",
  "a callback":
    "const all = []; const keep = (n) => all.push(n); const kept = [111].map(keep); exports.run = () => all[0];",
  "an emitter": `const bus = new (require("events"))(); const on = bus.addListener("a", () => 111); exports.run = () => ${RARELY} bus.emit("a");`,
  "a method that is looked up": `class A { b() { return 111; } } const find = (a, k) => a[k]; exports.run = (k) => ${RARELY} find(new A(), k)();`,
  "a built-in base class": `class A extends Map { set() { return 111; } } exports.run = () => ${RARELY} new A([[1, 2]]);`,
  "a static export": "function A() {} A.run = () => A.size; module.exports = A; module.exports.size = 111;",
  "an object within another":
    "const limits = {}; const config = { limits }; const N = 111; config.limits.most = N; exports.run = () => limits.most;",
  "an assignment to it":
    "const limits = {}; const config = { limits }; Object.assign(config.limits, { most: 111 }); exports.run = () => limits.most;",
};

for (const [detour, code] of Object.entries(DETOURS)) {
  const bench = `const { benchmark } = require("weir-bench"); const lib = require("./lib.js"); ${declaring({ a: "() => lib.run()" })}`;
  test(`a change is followed through ${detour}`, () =>
    check({ "lib.js": code, "a_bench.cjs": bench }, [["lib.js", "111", "222", "a"]]));
}

test("the order of imports and of a table counts, and so does where a name leads, or what a helper is given", () =>
  check(
    {
      "package.json": '{"type":"module"}',
      "a.js": "globalThis.last = 1; export default 1;",
      "b.js": "globalThis.last = 2; export default 2;",
      "lib.js": `import "./a.js"; import "./b.js"; export { default as way } from "./a.js";
        export const rules = {}; rules.a = 1; rules.b = 2; export const compact = () => 3;`,
      "a_bench.js": `import { benchmark } from "weir-bench"; import { way, rules, compact } from "./lib.js";
        ${declaring({ way: "() => way", rules: "() => Object.values(rules)" })}
        function both(work) { ${declaring({ always: "() => work()", rarely: `() => ${RARELY} work()` })} } both(compact);`,
    },
    [
      ["lib.js", 'import "./a.js"; import "./b.js";', 'import "./b.js"; import "./a.js";', "way rules always rarely"],
      ["lib.js", "rules.a = 1; rules.b = 2;", "rules.b = 2; rules.a = 1;", "rules"],
      ["lib.js", 'from "./a.js"', 'from "./b.js"', "way"],
      ["lib.js", "=> 3", "=> 4", "always rarely"],
    ],
  ));

test("what Weir cannot follow is timed, and what reads files is when data has changed", () => {
  const late = (code) => `() => Date.now() < 0 && ${code}`;
  const unseen = "process:program socket:socket eval:eval lazy:module";
  return check(
    {
      "package.json": '{"type":"module"}',
      "src/a.js": "export const a = () => 1;",
      "src/lazy.js": "export default 1;",
      "data/words.txt": "a",
      "a_bench.js": `import { benchmark } from "weir-bench"; import { a } from "./src/a.js"; import fs from "node:fs";
        import { execSync } from "node:child_process"; import http from "node:http";
        ${declaring({
          plain: "() => a() + http.METHODS.length",
          reads: late('fs.readFileSync("data/words.txt")'),
          env: late("process.loadEnvFile()"),
          source: late('fs.readFileSync("src/a.js")'),
          lists: late('fs.readdirSync("src")'),
          process: late('execSync("true")'),
          socket: late('http.get("")'),
          eval: late('eval("a()")'),
          lazy: late('import("./src/lazy.js")'),
        })}`,
    },
    [
      ["data/words.txt", "a", "b", `reads:data env:data source:data lists:data ${unseen}`],
      [".env", "", "STEPS=9", `reads:data env:data source:data lists:data ${unseen}`],
      ["src/a.js", "export", "/* a */ export", `source:data lists:data ${unseen}`],
      ["CHANGELOG.md", "", "New", `lists:data ${unseen}`],
      [
        "src/a.js",
        "1",
        "1 +",
        "plain:look reads:look env:look source:look lists:look process:look socket:look eval:look lazy:look",
      ],
    ],
  );
});

test("in vitest's files, a rival's row is not reached, and what an earlier case leaves behind counts", () => {
  const head = 'import { bench, describe } from "vitest"; import rival from "rival"; import * as lib from "./lib.ts";';
  return check(
    {
      "package.json": '{"type":"module"}',
      "README.md": "Old",
      "node_modules/rival/index.js": "module.exports = () => 1;",
      "lib.ts": `const cache = new Map(); export const put = () => cache.set(1, 2); export const lookUp = () => cache.get(1);
        export const sum = () => 3; export const largest = () => 4; export const input = () => 5;
        export const poll = () => setInterval(() => 6, 1);
        export function picky() { if (sum() !== 3) throw new Error("no"); }`,
      "a.bench.ts": `${head} bench("sum", () => lib.sum()); bench("largest", () => lib.largest()); bench("poll", () => lib.poll());`,
      "b.bench.ts": `${head} bench("put", () => lib.put()); bench("rival", () => rival()); bench("lookUp", () => lib.lookUp());`,
      "c.bench.ts": `${head} describe("c", () => { const input = lib.input(); bench("given", () => rival(input)); });
        bench("picky", () => lib.picky());`,
    },
    [
      ["README.md", "Old", "New", ""],
      ["lib.ts", "=> 4", "=> 0", "largest"],
      ["lib.ts", "=> 3", "=> 0", "sum picky:look"],
      ["lib.ts", "set(1, 2)", "set(1, 3)", "put lookUp"],
      ["lib.ts", "=> 6", "=> 0", "poll"],
      ["lib.ts", "=> 5", "=> 0", "c > given picky"],
      ["node_modules/rival/index.js", "1", "2", "sum largest poll put rival lookUp c > given picky"],
    ],
  );
});

test.run();
