// KILLS=100 node --import tsx tools/restore_integration_test.ts makes the full count.
// Untimed: it may run beside another.
import { appendFileSync, existsSync, readdirSync, readFileSync, renameSync, truncateSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parse } from "yaml";
import { $ } from "zx";
import { seededRandom } from "../engine/stats/random.ts";
import { ended, saying } from "../testing/checks.ts";
import { nexmarkTruth } from "../testing/nexmark_truth.ts";
import { ROOT, scratch, weir, writeFiles } from "../testing/project.ts";

const EVENTS = 30_000;

function jobFor(query, settings = {}, rate = 30_000) {
  const job = parse(readFileSync(join(ROOT, `fixtures/jobs/nexmark/${query}.yaml`), "utf8"));
  const source = { type: "nexmark", rows: EVENTS, rate, events_per_second: 1000 };
  return JSON.stringify({
    ...job,
    checkpoints: { folder: "saved", interval: "60ms" },
    source,
    sink: { type: "ndjson", path: "out" },
    ...settings,
  });
}
const isExact = (folder, query) =>
  assert.equal(
    readFileSync(join(folder, "out"), "utf8").split("\n").filter(Boolean).sort(),
    nexmarkTruth(query, EVENTS, 1000),
  );
const complete = (folder) =>
  readdirSync(join(folder, "saved"))
    .sort()
    .map((name) => join(folder, "saved", name))
    .filter((path) => existsSync(join(path, "manifest.json")));

async function killed(folder, wait, signal = "SIGKILL") {
  const running = weir(folder, "run_job", "job.json", "--slots", "16");
  await saying(running, /Running/);
  await wait();
  await $({ nothrow: true, quiet: true })`kill -s ${signal.slice(3)} ${running.pid}`;
  return running;
}

const random = seededRandom(1);
for (let kill = 0; kill < Number(process.env.KILLS ?? 4); kill++) {
  const [query, state, parallelism] = [
    ["q1", "q2", "q5", "q8"][kill % 4],
    ["memory", "disk"][(kill + (kill >> 2)) % 2],
    [2, 1, 4][kill % 3],
  ];
  const afterMs = Math.round(random() * 1200);
  test(`${query} in ${state} at parallelism ${parallelism}, killed after ${afterMs} ms, restores to the exact output`, async () => {
    const folder = scratch({
      "job.json": jobFor(query, { state, parallelism }),
      "fast.json": jobFor(query, { state, parallelism }, 0),
    });
    await killed(folder, () => sleep(afterMs));
    ended(await weir(folder, "run_job", "fast.json", "--restore", "saved", "--slots", "16"), 0);
    isExact(folder, query);
  });
}

test("a damaged checkpoint gives way to the one before it, and another job's is refused", async () => {
  const folder = scratch({
    "job.json": jobFor("q1", {}, 3000),
    "fast.json": jobFor("q1", {}, 0),
    "other.json": jobFor("q2"),
  });
  const threeDone = async () => {
    while (complete(folder).length < 3) await sleep(20);
  };
  ended(await killed(folder, threeDone, "SIGINT"), 130, "--restore");
  assert.not(existsSync(join(folder, "out")));
  const [oldest, middle, newest] = complete(folder).slice(-3);
  appendFileSync(join(newest, "task-0"), "x");
  truncateSync(join(middle, "manifest.json"), 40);
  ended(await weir(folder, "run_job", "other.json", "--restore", "saved"), 2, "another job");
  ended(await weir(folder, "run_job", "fast.json"), 2, "earlier run");
  ended(
    await weir(folder, "run_job", "fast.json", "--restore", "saved"),
    0,
    "damaged",
    `Going on from ${oldest.slice(folder.length + 1)}`,
  );
  isExact(folder, "q1");
});

test("a run that lives keeps others out, even while it is stopped, and one that has died does not", async () => {
  const folder = scratch({ "job.json": jobFor("q1", {}, 100), "fast.json": jobFor("q1", {}, 0) });
  const restore = () => weir(folder, "run_job", "fast.json", "--restore", "saved");
  const running = weir(folder, "run_job", "job.json");
  await saying(running, /Running/);
  await $`kill -s STOP ${running.pid}`;
  const refused = await restore();
  await $`kill -s KILL ${running.pid}`;
  await running;
  ended(refused, 2, `another run (process ${running.pid})`);

  // The same lock, as a process in another container would have left it: alive while it is touched.
  const lock = join(folder, "out.part.lock");
  const foreign = join(lock, "elsewhere_1_1_1");
  renameSync(join(lock, readdirSync(lock)[0]), foreign);
  const touching = setInterval(() => utimesSync(foreign, new Date(), new Date()), 100);
  ended(await restore().finally(() => clearInterval(touching)), 2, "another host");
  ended(await restore(), 0, "Input throughput");
  isExact(folder, "q1");
  assert.not(existsSync(lock));
});

test("a checkpoint that cannot be written fails alone, and leaves the earlier ones whole", async () => {
  const operators = [{ type: "table", key: "id", operation: '"insert"', values: "payload" }];
  const job = (rate) =>
    JSON.stringify({
      checkpoints: { folder: "saved", interval: "50ms" },
      source: { type: "generated", rows: 12_000, rate },
      operators,
      sink: { type: "measure" },
    });
  const folder = scratch({ "job.json": job(6000) });
  // A limit on the size of files stands in for a full disk: the state outgrows it.
  const limited = await $({
    cwd: folder,
    nothrow: true,
    quiet: true,
  })`ulimit -f 2000; node ${join(ROOT, "bin/weir.js")} run_job job.json`;
  ended(limited, 0, /Checkpoint \d+ failed/, /[1-9]\d* checkpoints completed/);
  writeFiles(folder, { "job.json": job(0) });
  const restored = await weir(folder, "run_job", "job.json", "--restore", "saved");
  ended(restored, 0, "Going on from");
  assert.not.match(restored.stderr, "damaged");
});

test.run();
