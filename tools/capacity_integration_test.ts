import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parse } from "valibot";
import { capacitySchema } from "../engine/formats/capacity.ts";
import { between, ended } from "../testing/checks.ts";
import { KNOWN_TARGETS } from "../testing/known/targets.ts";
import { ROOT, readJson, scratch, weir } from "../testing/project.ts";

const QUICK = ["--duration", "1s", "--warmup", "200ms", "--output", "run"];
const POOL = join(ROOT, "fixtures/targets/worker_pool.ts");

async function searched(args, stop = () => {}) {
  const folder = scratch();
  const outcome = await weir(folder, "capacity", ...args, ...QUICK);
  await stop();
  return { outcome, capacity: parse(capacitySchema, readJson(folder, "run/capacity.json")) };
}

async function overHttp(truth) {
  const { args, stop } = await KNOWN_TARGETS.http(truth);
  return searched(args, stop);
}

test("a service that refuses what is over its limit sustains no more than that limit", async () => {
  const { outcome, capacity } = await overHttp({ limit: 200 });
  ended(outcome, 0, "Errors begin there (status 429)", "Each trial lasted 1 s, and the answer then held for 5 s");
  between(capacity.sustainable_rows_per_second, 170, 202);
});

test("a service whose rows fail at any load gets no capacity", async () => {
  const { outcome, capacity } = await overHttp({ failEvery: 10 });
  ended(outcome, 1, "its rows fail whatever the load (status 500)");
  assert.is(capacity.sustainable_rows_per_second, null);
});

test("sizing finds the least value between those measured, and tries it", async () => {
  const { outcome, capacity } = await searched([POOL, "-p", "workers=1,4", "-p", "each=200", "--need", "500"]);
  ended(outcome, 0, "500 rows/s needs workers=3", "Efficiency");
  const { parameter, value, trials } = capacity.sizing;
  assert.equal([parameter, value, trials.find((trial) => trial.value === 3).keeps_up], ["workers", 3, true]);
});

test.run();
