import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $, glob } from "zx";
import { ended } from "./checks.ts";
import { ROOT, readJson, scratch } from "./project.ts";

/** A folder of the engine may import those before it. */
const ENGINE = [
  "base",
  "stats",
  "formats",
  "tables",
  "job",
  "runtime",
  "harness",
  "gate",
  "load",
  "stream",
  "targets",
  "monitor",
].map((name) => `engine/${name}/`);
const ALLOWED = {
  ...Object.fromEntries(ENGINE.map((folder, at) => [folder, ENGINE.slice(0, at)])),
  "reports/": ENGINE.slice(0, 5),
  "benchmarks/peers/": [""],
  "benchmarks/": ["engine/"],
};
/** A fork hands the public API to the benchmark that it loads. */
const EXCEPTIONS = ["engine/harness/fork/fork.ts imports engine/mod.ts"];

const files = await glob("{engine,reports,benchmarks,tools}/**/*.ts", { cwd: ROOT, ignore: ["**/*_test.ts"] });
const sourceOf = (file) => readFileSync(join(ROOT, file), "utf8").replace(/^ \*.*/gm, "");

/** Packages by their names, and files by their paths from the root. */
function importsOf(file, pattern = /(?:from |import\()"([^"]+)"/g) {
  return [...sourceOf(file).matchAll(pattern)].map(([, name]) =>
    name.startsWith(".") ? join(dirname(file), name) : name,
  );
}

/** All that loading this file loads at once. */
function loadedBy(file) {
  const loaded = new Set([file]);
  for (const one of loaded)
    for (const name of one.endsWith(".ts") ? importsOf(one, /^(?:import|export) (?!type )[^;]*? from "([^"]+)"/gm) : [])
      loaded.add(name);
  return loaded;
}

test("each folder imports only what the map of the code allows", () => {
  const breaches = files.flatMap((file) => {
    const folder = Object.keys(ALLOWED).find((name) => file.startsWith(name));
    if (!folder || ALLOWED[folder].includes("")) return [];
    const isAllowed = (name) =>
      name.endsWith(".ts") ? [folder, ...ALLOWED[folder]].some((place) => name.startsWith(place)) : name !== "zx";
    return importsOf(file)
      .filter((name) => !isAllowed(name))
      .map((name) => `${file} imports ${name}`);
  });
  assert.ok(files.length > 100);
  assert.equal(breaches, EXCEPTIONS);
});

test("no imports go round in a circle, not even of types", () => {
  const imports = new Map(files.map((file) => [file, importsOf(file)]));
  const inCircles = files.filter((file) => {
    const reached = new Set(imports.get(file));
    for (const one of reached) for (const next of imports.get(one) ?? []) reached.add(next);
    return reached.has(file);
  });
  assert.equal(inCircles, []);
});

test("a step of a tool takes what it needs by name, and knows neither the flags nor the terminal", () => {
  const steps = files.filter((file) => /^tools\/(?!cli\/|flags\/).+\//.test(file));
  assert.ok(steps.length > 20);
  assert.equal(
    steps.filter((file) => importsOf(file).some((name) => /^tools\/(cli|flags)\//.test(name))),
    [],
  );
});

test("each of the seven packages does its job", () => {
  const { dependencies, devDependencies } = readJson(ROOT, "package.json");
  const jobs = [
    ["citty", "bin/weir.js", "runCommand("],
    ["citty", "tools/cli/help.ts", "renderUsage("],
    ["hdr-histogram-js", "engine/load/trial/interval_log.ts", "encodeIntoCompressedBase64("],
    ["simple-statistics", "reports/judge/host_noise.ts", "median("],
    ["speedscope", "reports/documents/exports/flame_page.ts", "loadFileFromBase64"],
    ["tsx", "bin/load_tool.js", ".register("],
    ["uvu", "testing/layout_test.ts", "test.run("],
    ["zx", "tools/gate/git.ts", "$.sync("],
    ["zx", "tools/gate/sides/step.ts", "$("],
  ];
  for (const [name, file, call] of jobs) {
    assert.ok(name in (name === "uvu" ? devDependencies : dependencies), name);
    assert.ok(sourceOf(file).includes(`"${name}`) && sourceOf(file).includes(call), `${name} in ${file}`);
  }
  const starts = /(?<![.\w])(spawn|exec|execFile|fork)(Sync)?\(/;
  const starters = files.filter((file) => file.startsWith("tools/") && starts.test(sourceOf(file)));
  // It only lifts the limit on what zx reads.
  assert.equal(starters, ["tools/gate/git.ts"]);
});

test("reports write no files", () => {
  const writers = files.filter(
    (file) => file.startsWith("reports/") && /\b(write(File|Json|Atomic)|appendFile|mkdir)/.test(sourceOf(file)),
  );
  assert.equal(writers, []);
});

test("a measured process loads no package and no report", () => {
  const loaded = [...loadedBy("engine/harness/fork/fork.ts")];
  assert.ok(loaded.includes("engine/harness/fork/loop.ts"));
  assert.equal(
    loaded.filter((name) => !/^(node:|engine\/)/.test(name)),
    [],
  );
});

test("each tool runs as a script of its own", async () => {
  const tools = files.filter((file) => dirname(file) === "tools");
  assert.ok(tools.length >= 14);
  // The shell must hand the file over before it reads any TypeScript. A blank line keeps the import sorter away.
  const opening = /^#!\/bin\/sh\n\/\/usr\/bin\/true; exec .*\n\n/;
  assert.equal(
    tools.filter((file) => !opening.test(sourceOf(file))),
    [],
  );
  ended(await $({ cwd: scratch(), nothrow: true, quiet: true })`${join(ROOT, "tools/trend.ts")} --help`, 0, "trend");
});

test("the public modules export what they have promised", async () => {
  assert.equal(Object.keys(await import("../engine/mod.ts")), ["benchmark", "streamBenchmark", "targetBenchmark"]);
  assert.equal(Object.keys(await import("../reports/mod.ts")), ["compareReports", "readReport"]);
});

test.run();
