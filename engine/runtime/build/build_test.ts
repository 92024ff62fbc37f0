import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { refusalOf } from "../../../testing/checks.ts";
import { scratch, writeFiles } from "../../../testing/project.ts";
import { runnable } from "./build.ts";
import { forgetBuilt } from "./build_graph.ts";
import { resolutionOf } from "./resolution.ts";
import { stackPositions } from "./source_map.ts";

/** What plain Node prints for the built file. */
async function printedBy(folder, resolution) {
  const url = await runnable(join(folder, "main.ts"), resolution);
  return (
    await $({ quiet: true })`node --input-type=module -e ${`await import(${JSON.stringify(url)})`}`
  ).stdout.trim();
}

test("TypeScript finds its imports as its compiler would, and knows its own place", async () => {
  const folder = scratch({
    "tsconfig.json": '{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
    "main.ts": `import { a, type Shape } from "./src"; import { b } from "./src/b.js"; import { c } from "@/c"; import { d } from "./d.json";
      import old, { e } from "./old.cjs"; const shape: Shape = [a, b, c, d, e, old.e]; console.log(shape.join(""), __dirname);`,
    "src/index.ts": 'export * from "./a"; export type Shape = string[];',
    "src/a.ts": 'export const a: string = "a";',
    "src/b.ts": 'export const b = "b";',
    "src/c.ts": 'export const c = "c";',
    "d.json": '{ "d": "d" }',
    "old.cjs": 'Object.assign(exports, { e: "e" });',
  });
  assert.is(await printedBy(folder), `abcdee ${folder}`);
});

test("conditions and aliases decide where an import leads, each in a build of its own", async () => {
  const folder = scratch({
    "package.json": '{ "type": "module", "imports": { "#word": { "loud": "./loud.js", "default": "./quiet.js" } } }',
    "main.ts": 'import word from "#word"; console.log(word);',
    ...Object.fromEntries(["loud", "quiet", "aliased"].map((word) => [`${word}.js`, `export default "${word}";`])),
  });
  const aliased = resolutionOf([], {}, [{ pattern: "^#word$", replacement: join(folder, "aliased") }]);
  const words = [resolutionOf([]), resolutionOf(["-C", "loud"]), aliased].map((resolution) =>
    printedBy(folder, resolution),
  );
  assert.equal(await Promise.all(words), ["quiet", "loud", "aliased"]);
});

test("a lenient file gets undefined for what an older revision lacks, until that is built anew", async () => {
  const folder = scratch({
    "package.json": '{ "type": "module" }',
    "main.ts":
      'import { old, added } from "./lib.js"; import { more } from "./more.js"; console.log(old, added, more);',
    "lib.js": "export const old = 1;",
  });
  const lenient = { ...resolutionOf([]), lenientIn: join(folder, "main.ts") };
  assert.is(await printedBy(folder, lenient), "1 undefined undefined");
  writeFiles(folder, { "more.js": "export const more = 3;" });
  forgetBuilt(folder);
  assert.is(await printedBy(folder, lenient), "1 undefined 3");
});

test("a stack and a syntax error name the source's own line", async () => {
  const folder = scratch({
    "main.ts": "interface A {}\n\n\nconsole.log(new Error().stack);",
    "bad.ts": "\nconst = 1;",
  });
  const [{ file, line }] = stackPositions(await printedBy(folder));
  assert.equal([file, line], [join(folder, "main.ts"), 4]);
  assert.match(await refusalOf(() => runnable(join(folder, "bad.ts"))), "bad.ts:2");
});

test.run();
