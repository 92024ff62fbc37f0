// Runs the @example in each public function's doc comment.

import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $, glob } from "zx";
import { ended } from "./checks.ts";
import { ROOT, scratch, weir, writeFiles } from "./project.ts";

const sources = (await glob("{engine,reports}/**/*.ts", { cwd: ROOT, absolute: true })).map((path) =>
  readFileSync(path, "utf8"),
);

function exampleOf(name) {
  const pattern = RegExp(
    `@example\\n \\* \`\`\`ts\\n((?: \\*.*\\n)+) \\* \`\`\`\\n \\*/\\nexport (?:async )?function ${name}\\b`,
  );
  const [example] = sources.flatMap((source) => pattern.exec(source)?.[1] ?? []);
  assert.ok(example, `${name} has no @example`);
  return example.replace(/^ \* ?/gm, "");
}

test("the example of each function of weir-bench runs as a benchmark", async () => {
  const names = Object.keys(await import("../engine/mod.ts"));
  const folder = scratch(Object.fromEntries(names.map((name) => [`bench/${name}_bench.ts`, exampleOf(name)])));
  ended(await weir(folder, "bench", "-f", "1", "-wi", "0", "-i", "1", "-r", "5ms"), 0, "[4/4]");
});

test("the example of each function of weir-bench/reports runs under plain Node", async () => {
  const folder = scratch({ "node_modules/.keep": "" });
  symlinkSync(ROOT, join(folder, "node_modules/weir-bench"));
  symlinkSync(join(ROOT, "fixtures"), join(folder, "fixtures"));
  for (const name of Object.keys(await import("../reports/mod.ts"))) {
    writeFiles(folder, { "example.mjs": exampleOf(name) });
    ended(await $({ cwd: folder, nothrow: true, quiet: true })`node example.mjs`, 0);
  }
});

test.run();
