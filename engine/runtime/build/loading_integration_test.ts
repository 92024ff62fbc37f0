// Untimed: it may run beside another.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { project, QUICK } from "../../../testing/benching.ts";
import { ended } from "../../../testing/checks.ts";
import { ROOT, weir } from "../../../testing/project.ts";

const SEEING = `import { writeFileSync } from "node:fs"; import { seen } from "../src/seen";
  benchmark("A", { setup: () => writeFileSync("seen", JSON.stringify(seen)), run: () => 1 });`;
const seenIn = (folder) => JSON.parse(readFileSync(join(folder, "seen"), "utf8"));

test("a CommonJS project's modules give what they give under tsx", async () => {
  const folder = project(SEEING, {
    "package.json": "{}",
    "src/data.json": '{ "version": "1.2", "a-b": 3 }',
    "src/list.json": "[4]",
    "src/old.js": "Object.assign(exports, { hidden: 5, deep: 7 });",
    "src/shapes.ts":
      "export interface Shape {}; export let count = 0; export const bump = () => count++; export default 6;",
    "src/stars.ts": 'export * from "./shapes"; export * from "./data.json"; export * from "./old.js";',
    "src/wrapped.ts": 'import data from "./data.json"; export default data; export { data };',
    "src/assigned.ts": 'import data = require("./data.json"); export = data;',
    "src/cli.ts": "export const isMain = require.main === module; export const isCommon = typeof module === 'object';",
    "src/barrel.ts": `export {
        Shape, bump, default as six
      } from "./shapes";
      import { Shape as Other, count } from "./stars"; export { Other, count };
      export { default as data, version } from "./data.json";
      export { default as list } from "./list.json";
      export * as whole from "./data.json";
      export { hidden } from "./old.js";
      export { default as wrapped, data as named } from "./wrapped";
      export { version as assigned } from "./assigned";
      export { version as starred, deep } from "./stars";
      export * from "./cli";`,
    "src/outer.ts": 'export { Shape, Other, six } from "./barrel";',
    "src/seen.ts": `import * as all from "./barrel"; import { six } from "./outer"; import * as outer from "./outer";
      all.bump();
      export const seen = { ...all, whole: all.whole.version, outer: { ...outer }, again: six };`,
    "main.ts": 'import { seen } from "./src/seen"; console.log(JSON.stringify(seen));',
  });
  const expected = (await $({ cwd: folder })`${join(ROOT, "node_modules/.bin/tsx")} main.ts`).json();
  assert.equal([expected.count, expected.isMain, expected.starred], [1, false, "1.2"]);
  ended(await weir(folder, "bench", ...QUICK), 0);
  assert.equal(seenIn(folder), expected);
});

test("--conditions choose the build that is measured", async () => {
  const exports = { source: "./source.ts", default: "./dist.js" };
  const folder = project(
    `import { build } from "lib"; import { inner } from "#inner";
    for (const [expected, nodeArgs] of [["dist", []], ["source", ["--conditions=source"]], ["source", ["-C", "source"]]])
      benchmark(expected + nodeArgs.length, { nodeArgs, run: () => build + inner, check: (seen) => seen === expected + expected });`,
    {
      "package.json": JSON.stringify({ name: "lib", type: "module", exports, imports: { "#inner": exports } }),
      "source.ts": 'export const build: string = "source"; export const inner = build;',
      "dist.js": 'export const build = "dist"; export const inner = build;',
    },
  );
  ended(await weir(folder, "bench", ...QUICK), 0);
  ended(await weir(folder, "bench", "dist", ...QUICK, "--node-args", "--conditions=source"), 1, "sourcesource");
});

test("decorators' metadata that cannot be emitted is mentioned", async () => {
  const folder = project(SEEING, {
    "base.json": '{ "compilerOptions": { "experimentalDecorators": true, "emitDecoratorMetadata": true } }',
    "tsconfig.json": '{ /* comment */ "extends": "./base.json" }',
    "src/seen.ts": "const mark = () => {}; @mark class Service {} export const seen = Service.name;",
  });
  ended(await weir(folder, "bench", ...QUICK), 0, "src/seen.ts is built without the emitDecoratorMetadata");
});

test.run();
