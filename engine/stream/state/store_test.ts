// One contract for every store. What it must answer comes from plain maps.
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../../testing/project.ts";
import { seededRandom } from "../../stats/random.ts";
import { Budget } from "./budget.ts";
import { DiskStore } from "./disk_store.ts";
import { MemoryStore } from "./memory_store.ts";

const contextWith = (memory) => ({ job: { settings: { memory } }, heldBytes: new BigInt64Array(1) });
const onDisk = (cacheBytes) => () => DiskStore.open({ ...contextWith(), workFolder: scratch() }, cacheBytes);
const STORES = {
  "in memory": () => new MemoryStore(contextWith()),
  "on disk, with all in its cache": onDisk(2 ** 24),
  "on disk, with a cache of a few entries": onDisk(600),
};

/** Some spell alike, or begin alike. */
const KEYS = [1, "1", null, "null", true, "", "a/b", "é", -0.5, Number.NaN, Number.POSITIVE_INFINITY];
const SPACES = [-1, 0, 1, 10, 1.5];

const listed = (entries) => [...entries].map(([key, value]) => `${typeof key} ${key}: ${value}`).sort();

async function scanned(batches) {
  const entries = [];
  for await (const batch of batches) entries.push(...batch);
  return listed(entries);
}

async function restored(store, open) {
  const file = join(scratch(), "store");
  const saved = deserialize(serialize(await store.snapshot(file)));
  await store.close();
  const next = await open();
  await next.restore(saved, file);
  return next;
}

function changeAtRandom(store, space, key, model, random) {
  assert.equal(store.get(space, key), model.get(key));
  const choice = random();
  const number = Math.floor(random() * 100);
  if (choice < 0.25) {
    store.delete(space, key);
    model.delete(key);
  } else if (choice < 0.5) {
    store.set(space, key, [number]);
    model.set(key, [number]);
  } else {
    store.update(space, key, () => []).push(number);
    model.set(key, [...(model.get(key) ?? []), number]);
  }
}

for (const [where, open] of Object.entries(STORES)) {
  test(`a store ${where} answers as maps do, through changes, drops, sums and restores`, async () => {
    const random = seededRandom(1);
    const oneOf = (choices) => choices[Math.floor(random() * choices.length)];
    const models = new Map(SPACES.map((space) => [space, new Map()]));
    let store = await open();
    for (let round = 1; round <= 150; round++) {
      const addresses = Array.from({ length: 6 }, () => [oneOf(SPACES), oneOf(KEYS)]);
      await store.using(
        () => addresses,
        () => {
          for (const [space, key] of addresses) changeAtRandom(store, space, key, models.get(space), random);
        },
      );
      if (round % 50 === 25) store = await restored(store, open);
      const space = oneOf(SPACES);
      if (round % 7 === 0) {
        await store.drop(space);
        models.get(space).clear();
      }
      if (round % 3 === 0) assert.equal(await scanned(store.scan(space)), listed(models.get(space)));
      if (round % 10 !== 0 || !(store instanceof DiskStore)) continue;
      const sums = KEYS.map((key) => [key, SPACES.flatMap((one) => models.get(one).get(key) ?? [])]);
      const found = await scanned(store.scanSums(SPACES, (a, b) => [...a, ...b]));
      assert.equal(found, listed(sums.filter(([, sum]) => sum.length > 0)));
    }
    await store.close();
  });

  test(`a store ${where} gives up large spaces whole, the least first`, async () => {
    const entries = Array.from({ length: 1100 }, (_, key) => [key, -key]);
    const store = await open();
    await store.using(
      () => [],
      () => {
        for (const space of [10, 9, 1]) for (const [key, value] of entries) store.set(space, key, value);
      },
    );
    for (const space of [1, 9, 10]) {
      assert.is(store.firstSpace(), space);
      assert.equal(await scanned(store.scan(space)), listed(entries));
      await store.drop(space);
      assert.equal(await scanned(store.scan(space)), []);
    }
    assert.is(store.firstSpace(), Number.POSITIVE_INFINITY);
    await store.close();
  });
}

test("stores share a budget, and give up what the manual's table says", () => {
  const context = contextWith(1000);
  const own = new Budget(context);
  new Budget(context).hold(400);
  const shares = [489, 491, 561, 631, 400].map((bytes) => own.hold(bytes - 400));
  assert.equal(shares, [0, 0.02, 0.1, 0.5, 0]);
});

test.run();
