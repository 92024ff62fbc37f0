// Weir as its users get it: installed into an empty project whose name has a space.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import { $ } from "zx";
import { ended } from "./checks.ts";
import { ROOT, scratch } from "./project.ts";
import { freePort } from "./servers.ts";

const within = (cwd) => $({ cwd, nothrow: true, quiet: true });
const QUICK = ["-f", "1", "-wi", "1", "-i", "1", "-w", "50ms", "-r", "50ms"];

async function usable(from) {
  const run = within(
    scratch({
      "package.json": "{}",
      "bench/lines_bench.ts": `import split2 from "split2"; import { streamBenchmark } from "weir-bench";
      streamBenchmark("split2", { input: "a line\\n".repeat(1000), stream: () => split2(), check: ({ rows }) => rows === 1000 });`,
      "disk.yaml":
        "state: disk\nsource: { type: generated, rows: 1 }\noperators: [{ type: table, key: id, operation: '\"lookup\"', values: id }]\nsink: { type: measure }",
    }),
  );
  ended(await run`npm install --no-audit --no-fund --engine-strict ${from} split2`, 0);
  ended(await run`npx weir bench ${QUICK} --json r.json`, 0, "MB/s");
  ended(
    await run`npx weir bench --builtin ${"Row.*copy|sourceTransformSink$"} -p rows=1000 ${QUICK}`,
    0,
    "ops/ms",
    "rows/s",
  );
  ended(
    await run`node --input-type=module --eval ${'import { readReport } from "weir-bench/reports"; console.log((await readReport("r.json")).results[0].unit);'}`,
    0,
    "MB/s",
  );
  ended(await run`npx weir run-job disk.yaml`, 1, "npm install rocksdb-native");
  for (const [scheme, client] of Object.entries({ kafka: "kafkajs", redis: "ioredis", mqtt: "mqtt" }))
    ended(
      await run`npx weir feed ${`${scheme}://127.0.0.1:${await freePort()}/rows?out=done`} --rate 10`,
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
