// Each side runs its own code, or the comparison does not pass. Bodies report their own times.
// Untimed: it may run beside another.
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { isRunning } from "../engine/runtime/usage.ts";
import { between, ended } from "../testing/checks.ts";
import { ROOT, readJson, scratch, weir, writeFiles } from "../testing/project.ts";
import { commit, costing, FAST, repository, rowsOf } from "../testing/repositories.ts";

const WEIR = join(ROOT, "bin/weir.js");
const within = (cwd, env = {}) => $({ cwd, nothrow: true, quiet: true, env: { ...process.env, ...env } });
const cost = (value) => `export const cost = ${value};`;
const isRatio = (folder, ratio) => between(rowsOf(folder)[0].ratio, ratio - 0.001, ratio + 0.001);
const compare = (folder, ...flags) => weir(folder, "compare", "HEAD", ...FAST, ...flags);
const IGNORED = { ".gitignore": "results\nnode_modules\n*.out.json\ndist\ndata\ntmp" };
const BUILD = JSON.stringify({ scripts: { build: "mkdir -p dist && cp src/cost.mjs dist/" } });

test("a file that git ignores is built on both sides with the project's script, and the old build stays as it is", async () => {
  const late = `import { benchmark } from "weir-bench";
    benchmark("Cost", { mode: "avgt", setup: () => import("../dist/cost.mjs"), run: ({ cost }, probe) => probe.duration(cost) });`;
  for (const source of [costing("../dist/cost.mjs"), late]) {
    const folder = await repository({
      ...IGNORED,
      "package.json": BUILD,
      "src/cost.mjs": cost(100),
      "bench/a_bench.mjs": source,
    });
    writeFiles(folder, { "src/cost.mjs": cost(300), "dist/cost.mjs": cost(100) });
    ended(await compare(folder), 1, 'needs dist/cost.mjs, so both sides are built with "npm run build"');
    isRatio(folder, 3);
    assert.is(readFileSync(join(folder, "dist/cost.mjs"), "utf8"), cost(100));
  }
});

test("a name that matches no benchmark is refused with those that exist, also where they need a build", async () => {
  const files = { "package.json": BUILD, "src/cost.mjs": cost(100), "bench/a_bench.mjs": costing("../dist/cost.mjs") };
  const folder = await repository({ ...IGNORED, ...files });
  ended(await compare(folder, "--benchmark", "Nothing"), 2, "No benchmark matches", "Cost");
});

test("a build is made that a benchmark reaches by the project's entry, or through its own package's link", async () => {
  const required = `const { cost } = require("..");
    require("weir-bench").benchmark("Cost", { mode: "avgt", run: (_, probe) => probe.duration(cost) });`;
  const linked = {
    "bench/package.json": '{ "dependencies": { "lib": "file:.." } }',
    "bench/a_bench.mjs": costing("lib"),
  };
  const scripts = { build: "mkdir dist && cp cost.js dist" };
  for (const files of [{ "bench/a_bench.cjs": required }, linked]) {
    const folder = await repository({
      ...IGNORED,
      ...files,
      "package.json": JSON.stringify({ scripts, name: "lib", main: "dist/cost.js" }),
      "cost.js": "exports.cost = 100;",
    });
    writeFiles(folder, { "cost.js": "exports.cost = 300;" });
    ended(await compare(folder), 1, 'both sides are built with "npm run build"');
    isRatio(folder, 3);
  }
});

test("a build that is committed is made anew, and without a script neither kind passes", async () => {
  const files = {
    "src/cost.mjs": cost(100),
    "dist/cost.mjs": cost(100),
    "bench/a_bench.mjs": costing("../dist/cost.mjs"),
  };
  for (const [others, code, words] of [
    [{ "package.json": BUILD }, 1, "worse"],
    [{}, 2, "--accept not_built"],
    [IGNORED, 2, "--accept not_built"],
  ]) {
    const folder = await repository({ ...files, ...others });
    writeFiles(folder, { "src/cost.mjs": cost(300) });
    ended(await compare(folder), code, words);
  }
});

test("data that git ignores goes to both sides", async () => {
  const folder = await repository({
    ...IGNORED,
    "cost.mjs": 'import fs from "node:fs"; export const cost = 100 * fs.readFileSync("data/factor", "utf8");',
    "data/factor": "2",
    "bench/a_bench.mjs": costing("../cost.mjs"),
  });
  ended(await compare(folder), 0, "Git ignores data/factor", "1 not timed");
});

test("benchmarks that load none of the side's own source do not pass, unless package.json accepts that", async () => {
  const lent = await repository({ "bench/cost.mjs": cost(100), "bench/a_bench.mjs": costing("./cost.mjs") });
  writeFiles(lent, { "bench/cost.mjs": cost(300) });
  for (const flags of [[], ["--no-affected"]])
    ended(await compare(lent, ...flags), 2, "1 incomparable", "both ran the candidate's bench/cost.mjs");
  const released = await repository({
    "package.json": '{ "name": "lib" }',
    "node_modules/lib/index.js": "exports.cost = 100;",
    "bench/a_bench.ts": costing("lib"),
  });
  ended(await compare(released), 2, "the installed package lib", "--accept no_own_code");
  writeFiles(released, { "package.json": '{ "name": "lib", "weir": { "accept": "no_own_code" } }' });
  ended(await compare(released), 0, "1 not timed");
});

test("vitest's alias leads each side to its own source, also where vitest is not installed", async () => {
  const folder = await repository({
    "vitest.config.mjs": 'export default { resolve: { alias: { lib: import.meta.dirname + "/cost.mjs" } } };',
    "node_modules/lib/index.js": "exports.cost = 100;",
    "cost.mjs": cost(100),
    "a.bench.ts":
      'import { bench } from "vitest"; import { cost } from "lib"; bench("a", () => ({ overriddenDuration: cost }));',
  });
  writeFiles(folder, { "cost.mjs": cost(300) });
  ended(await compare(folder), 1);
  isRatio(folder, 3);
});

test("new and deleted benchmarks pass and are listed, and an old one whose baseline fails does not", async () => {
  const declaring = (imports, names) =>
    `import { benchmark } from "weir-bench"; ${imports}
    ${names.map((name) => `benchmark("${name}", { run: (_, probe) => probe.duration(${name}()) });`).join("")}`;
  const folder = await repository({
    "lib.mjs": "export const kept = () => 100, gone = () => 100;",
    "bench/a_bench.mjs": declaring('import { kept, gone } from "../lib.mjs";', ["kept", "gone"]),
  });
  writeFiles(folder, {
    "lib.mjs": "export const kept = () => 100, added = () => 100;",
    "more.mjs": "export const more = () => 100;",
    "bench/a_bench.mjs": declaring('import { kept, added } from "../lib.mjs"; import { more } from "../more.mjs";', [
      "kept",
      "added",
      "more",
    ]),
  });
  ended(await compare(folder), 0, "1 equivalent");
  const { added, removed } = readJson(folder, "c.out.json");
  assert.equal(
    [added, removed].map((list) => list.map(({ benchmark }) => benchmark)),
    [["added", "more"], ["gone"]],
  );

  writeFiles(folder, { "more.mjs": "export const more = () => null.boom;" });
  await commit(folder);
  writeFiles(folder, { "more.mjs": "export const more = () => 300;" });
  ended(await compare(folder), 2, "Both sides have more, but no comparison could be made", "the baseline failed");
});

test("a file that the change breaks fails whatever else is selected, and one that was broken before is a doubt", async () => {
  const files = { "a.mjs": cost(100), "b.mjs": cost(100), "bench/a_bench.mjs": costing("../a.mjs") };
  const folder = await repository({ ...files, "bench/b_bench.mjs": costing("../b.mjs").replace("Cost", "Cost b") });
  writeFiles(folder, { "b.mjs": "throw new Error('boom');" });
  ended(await compare(folder, "--benchmark", "Cost"), 1, "failed");
  await commit(folder);
  ended(await compare(folder), 2, "Neither side can load bench/b_bench.mjs");
});

test("a benchmark folder's own package is installed, and a ref's prepare script does not reach the user's packages", async () => {
  const folder = await repository({
    "package.json": JSON.stringify({
      scripts: { prepare: "cp cost.mjs node_modules/made/" },
      dependencies: { made: "1" },
    }),
    "node_modules/made/cost.mjs": "the user's",
    "cost.mjs": cost(100),
    "lib.mjs": 'export { cost } from "made/cost.mjs";',
    "tools/helper/package.json": '{ "name": "helper", "version": "1.0.0" }',
    "tools/helper/index.js": "",
    "bench/package.json": '{ "dependencies": { "helper": "file:../tools/helper" } }',
    "bench/a_bench.mjs": `import "helper"; ${costing("../lib.mjs")}`,
  });
  writeFiles(folder, { "cost.mjs": cost(900) });
  ended(await compare(folder), 1, "npm install");
  isRatio(folder, 9);
  assert.is(readFileSync(join(folder, "node_modules/made/cost.mjs"), "utf8"), "the user's");
  assert.not(existsSync(join(folder, "bench/node_modules")));
});

const reporting = (value) => `#!/bin/sh\necho '[{ "name": "a", "value": ${value}, "unit": "ms" }]'`;
const READ = ["--results", "-", "--json", "c.out.json"];

test("a command runs its own side's programs, whether PATH or its text names the user's tree", async () => {
  const folder = await repository({ ...IGNORED, "cli/app": reporting(100) });
  chmodSync(join(folder, "cli/app"), 0o755);
  await commit(folder);
  writeFiles(folder, { "cli/app": reporting(300), "tmp/.keep": "" });
  mkdirSync(join(folder, "node_modules/.bin"), { recursive: true });
  symlinkSync("../../cli/app", join(folder, "node_modules/.bin/app"));
  const env = { PATH: `${folder}/node_modules/.bin:${process.env.PATH}`, TMPDIR: join(folder, "tmp") };
  for (const command of ["app", `'${folder}/cli/app'`]) {
    ended(await within(folder, env)`node ${WEIR} compare HEAD --exec ${command} ${READ}`, 1);
    isRatio(folder, 3);
  }
});

test("cargo's build folder is each side's own, and any other that both builds write does not pass", async () => {
  const folder = await repository({ app: reporting(100) });
  writeFiles(folder, { app: reporting(300) });
  const built = (name) =>
    within(folder, {
      [name]: scratch(),
    })`node ${WEIR} compare HEAD ${READ} --setup ${`mkdir -p "$${name}" && cp app "$${name}"`} --exec ${`sh "$${name}/app"`}`;
  ended(await built("CARGO_TARGET_DIR"), 1);
  isRatio(folder, 3);
  ended(await built("OUT"), 2, "--accept shared_build");
});

test("a pipe hides no crash, and a program that head cuts off has not crashed", async () => {
  const folder = await repository({ app: "true" });
  writeFiles(folder, { app: "exit 1" });
  ended(await weir(folder, "compare", "HEAD", "--exec", "sh app | tee log"), 1, "failed");
  ended(await weir(folder, "bench", "--exec", "yes | head -1", "-f", "1"), 0);
});

test("a command and a build end when Weir is killed", async () => {
  const folder = await repository({ "a.txt": "" });
  for (const flags of [["--exec"], ["--exec", "true", "--setup"]]) {
    const file = join(scratch(), "pid");
    const run = weir(folder, "compare", "HEAD", ...flags, `echo $$ > '${file}'; exec sleep 60`).run();
    while (!existsSync(file) || readFileSync(file, "utf8") === "") await delay(50);
    // The command starts a moment before Weir can name it to the guard.
    await delay(1000);
    process.kill(run.child.pid, "SIGKILL");
    await run;
    const pid = Number(readFileSync(file, "utf8"));
    for (let tries = 0; tries < 100 && isRunning(pid); tries++) await delay(50);
    assert.not(isRunning(pid));
  }
});

test("sides that send to one running server do not pass, and those that want one port take turns", async () => {
  const server = createServer((_, reply) => reply.end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  const remote = await repository({
    "cost.mjs": cost(100),
    "bench/a_bench.mjs": `import { targetBenchmark } from "weir-bench"; import "../cost.mjs";
      targetBenchmark("Api", { target: "http://127.0.0.1:${port}/", rows: 20 });`,
  });
  const shared = await compare(remote, "--budget", "1s", "--allow", ".");
  server.closeAllConnections();
  await once(server.close(), "close");
  ended(shared, 2, `the same address, 127.0.0.1:${port}`);

  const folder = await repository({
    "cost.mjs": cost(100),
    "bench/a_bench.mjs": `import { benchmark } from "weir-bench"; import { cost } from "../cost.mjs";
      import { createServer } from "node:net"; import { once } from "node:events";
      benchmark("Cost", { setup: () => once(createServer().listen(${port}, "127.0.0.1"), "listening"), run: (_, probe) => probe.duration(cost) });`,
  });
  writeFiles(folder, { "cost.mjs": cost(300) });
  ended(await compare(folder), 1, "one after the other");
  isRatio(folder, 3);
});

test("a body that only makes a function, and a gain from a getter that nothing reads, are withheld", async () => {
  const folder = await repository({
    "lib.mjs":
      "export const render = (probe) => (probe.duration(100), { body: 1 }); export const later = (f) => () => f();",
    "bench/a_bench.mjs": `import { benchmark } from "weir-bench"; import { later, render } from "../lib.mjs";
      benchmark("Render", { run: (_, probe) => void render(probe) });
      benchmark("Closure", { run: () => () => render() });
      benchmark("Factory", { run: () => later(render) });`,
  });
  const brief = ["-f", "1", "-wi", "0", "-i", "1", "-r", "10ms"];
  ended(await weir(folder, "bench", "Closure", ...brief), 2, "withheld", "--accept uncalled_closure");
  ended(await weir(folder, "bench", "Factory", ...brief), 0);
  writeFiles(folder, {
    "lib.mjs":
      "export const render = (probe) => (probe.duration(10), { get body() { return 1; } }); export const later = 1;",
  });
  ended(
    await weir(folder, "compare", "HEAD", "--benchmark", "Render", "-w", "10ms"),
    2,
    "nothing reads its getter body",
  );
});

test.run();
