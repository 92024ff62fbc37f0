// Weir as its users get it: installed into an empty project whose name has a space.
// Untimed: it may run beside another.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { ended } from "./checks.ts";
import { ROOT, readJson, scratch, writeFiles } from "./project.ts";
import { freePort } from "./servers.ts";

const within = (cwd) => $({ cwd, nothrow: true, quiet: true });
const QUICK = ["-f", "1", "-wi", "1", "-i", "1", "-w", "50ms", "-r", "50ms"];

const CONSUMER = `import { benchmark, type Definition, streamBenchmark, targetBenchmark } from "weir-bench";
  benchmark("A", { params: { size: [1, 2] }, setup: ({ size }) => "x".repeat(size), run: (text) => text.length, check: (n) => n > 0 });
  // @ts-expect-error The state is text.
  benchmark("B", { setup: () => "x", run: (text) => text.toFixed() });
  streamBenchmark("C", { input: "x", stream: () => new TransformStream(), check: ({ rows }) => rows === 1 });
  targetBenchmark("D", { target: "a.ts", rate: 5 });
  export type Own = Definition;`;
const REPORTS_CONSUMER = `import { compareReports, readReport } from "weir-bench/reports";
  const report = await readReport("r.json");
  export const ratio: number | null = compareReports(report, report).results[0].ratio;`;

async function compiles(folder) {
  const run = within(folder);
  writeFiles(folder, { "a.mts": CONSUMER, "a.cts": CONSUMER, "b.mts": REPORTS_CONSUMER });
  ended(await run`npm install --no-audit --no-fund ts5@npm:typescript@5`, 0);
  for (const tsc of [join(folder, "node_modules/ts5/bin/tsc"), join(ROOT, "node_modules/typescript/bin/tsc")]) {
    for (const [module, moduleResolution] of [
      ["nodenext", "nodenext"],
      ["preserve", "bundler"],
    ]) {
      const compilerOptions = {
        module,
        moduleResolution,
        target: "es2022",
        strict: true,
        noEmit: true,
        skipLibCheck: false,
        types: [],
      };
      writeFiles(folder, { "tsconfig.json": JSON.stringify({ compilerOptions, files: ["a.mts", "a.cts", "b.mts"] }) });
      ended(await run`node ${tsc}`, 0);
    }
  }
}

/** npm judges each package's `engines` by the version of Node that it is told it runs on. */
async function installsOnOldestNode(folder, from) {
  const oldest = readJson(ROOT, "package.json").engines.node.replace(">=", "v");
  const preload = join(
    scratch({ "oldest.cjs": `Object.defineProperty(process, "version", { value: "${oldest}.0" });` }),
    "oldest.cjs",
  );
  const env = { ...process.env, NODE_OPTIONS: `--require "${preload}"` };
  const installed = await $({
    cwd: folder,
    env,
    nothrow: true,
    quiet: true,
  })`npm install --no-audit --no-fund ${from} split2`;
  ended(installed, 0);
  assert.not.match(installed.stderr, "EBADENGINE");
}

async function usable(from) {
  const folder = scratch({
    "package.json": "{}",
    "bench/lines_bench.ts": `import split2 from "split2"; import { streamBenchmark } from "weir-bench";
      streamBenchmark("split2", { input: "a line\\n".repeat(1000), stream: () => split2(), check: ({ rows }) => rows === 1000 });`,
    "disk.yaml":
      "state: disk\nsource: { type: generated, rows: 1 }\noperators: [{ type: table, key: id, operation: '\"lookup\"', values: id }]\nsink: { type: measure }",
  });
  const run = within(folder);
  await installsOnOldestNode(folder, from);
  await compiles(folder);
  ended(await run`npx --no weir-bench bench ${QUICK} --json r.json`, 0, "MB/s");
  ended(
    await run`npx --no weir bench --builtin ${"Row.*copy|sourceTransformSink$"} -p rows=1000 ${QUICK}`,
    0,
    "ops/ms",
    "rows/s",
  );
  ended(
    await run`node --input-type=module --eval ${'import { readReport } from "weir-bench/reports"; console.log((await readReport("r.json")).results[0].unit);'}`,
    0,
    "MB/s",
  );
  ended(await run`npx --no weir run-job disk.yaml`, 1, "npm install rocksdb-native");
  for (const [scheme, client] of Object.entries({ kafka: "kafkajs", redis: "ioredis", mqtt: "mqtt" }))
    ended(
      await run`npx --no weir feed ${`${scheme}://127.0.0.1:${await freePort()}/rows?out=done`} --rate 10`,
      2,
      `npm install --save-dev ${client}`,
    );
}

test("from npm pack, it runs the project's benchmarks and its own", async () => {
  const folder = scratch();
  await usable(join(folder, (await within(ROOT)`npm pack --silent --pack-destination ${folder}`).stdout.trim()));
});

test("from a git URL, it does too", async () => {
  // npm cannot clone from a path with a space.
  const repository = join(scratch(), "../weir");
  for (const file of (await within(ROOT)`git ls-files`).lines()) cpSync(join(ROOT, file), join(repository, file));
  ended(
    await within(
      repository,
    )`git init && git add -A && git -c user.name=test -c user.email=test@example.invalid commit -m all`,
    0,
  );
  await usable(`git+file://${repository}`);
});

test.run();
