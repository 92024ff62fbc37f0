import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../testing/project.ts";
import { git } from "../gate/git.ts";
import { benchScriptsOf } from "./bench_scripts.ts";
import { findBenchmarkFiles } from "./find_files.ts";

const TINYBENCH = 'import { Bench } from "tinybench";';

test("files are found by their imports, wherever a project keeps its benchmarks", async () => {
  const found = {
    "bench/index.js": "const { Suite } = require('benchmark');",
    "benchmarks/parse.mjs": 'import { suite } from "./common.mjs";',
    "perf/run.ts": 'const { run } = await import("mitata");',
    "src/a.bench.ts": 'import { bench } from "vitest";',
    "test/benchmark.js": TINYBENCH,
    "test/speed.ts": 'import {\n  bench,\n  describe,\n} from "vitest";',
  };
  const others = {
    "benchmarks/common.mjs": TINYBENCH,
    "benchmarks/publish.js": 'import { execSync } from "node:child_process";',
    "benchmarks/size.spec.ts": 'import { it } from "vitest";',
    "benchmarks/old.js": `// ${TINYBENCH}`,
    "benchmarks/table.ts": 'import type { Task } from "tinybench";',
    "examples/bench.js": TINYBENCH,
    "src/cli.js": TINYBENCH,
    "test/cli.test.js": TINYBENCH,
    "ignored/bench.js": TINYBENCH,
    ".gitignore": "ignored",
  };
  assert.equal(await findBenchmarkFiles(scratch({ ...found, ...others })), Object.keys(found));
});

test("a script's file is found through its worker, which is not run alone", async () => {
  const folder = scratch({
    "package.json": '{ "scripts": { "bench": "node src/speed", "bench:compare": "node src/compare.js" } }',
    "src/speed.js": 'new Worker(path.join(__dirname, "bench-thread.js"));',
    "src/bench-thread.js": 'require("benchmark");',
    "src/compare.js": 'spawn("git", ["checkout", "main"]);',
  });
  assert.equal(await findBenchmarkFiles(folder), ["src/speed.js"]);
});

test("a committed file is found though .gitignore has its name", async () => {
  const folder = scratch({ ".gitignore": "index.js", "benchmark/index.js": TINYBENCH, "bench/index.js": TINYBENCH });
  git(folder, "init");
  git(folder, "add", "--force", "benchmark");
  assert.equal(await findBenchmarkFiles(folder), ["benchmark/index.js"]);
});

test("Weir's own files in the usual place are the whole suite", async () => {
  assert.equal(await findBenchmarkFiles(scratch({ "bench/a_bench.ts": "", "bench/peer.js": TINYBENCH })), [
    "bench/a_bench.ts",
  ]);
});

test("a script gives its variables, the flags that code depends on, and vitest's configuration", () => {
  const scripts = {
    "bench:unit": "vitest bench --config speed.config.js --root perf",
    bench: "npm run build && cross-env NODE_ENV=production HOME=$PWD node --prof --expose-gc -C source 'my bench.js'",
    test: "node test.js",
  };
  const folder = scratch({ "package.json": JSON.stringify({ scripts }), "my bench.js": "", "speed.config.js": "" });
  const [, node, vitest] = benchScriptsOf(folder);
  assert.equal(
    [node.files, node.env, node.nodeArgs],
    [[`${folder}/my bench.js`], { NODE_ENV: "production" }, ["--expose-gc", "--conditions=source"]],
  );
  assert.equal(vitest.vitest, { config: `${folder}/speed.config.js`, root: `${folder}/perf` });
});

test.run();
