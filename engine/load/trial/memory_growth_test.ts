import { test } from "uvu";
import * as assert from "uvu/assert";
import { between } from "../../../testing/checks.ts";
import { normal, seededRandom } from "../../stats/random.ts";
import { memoryGrowthOf } from "./memory_growth.ts";

const MIB = 2 ** 20;

/** A minute of readings, with a collector's sawtooth and some noise on top of the trend. */
function growthOf(trendMib, seed, seconds = 60) {
  const random = seededRandom(seed);
  const periodSeconds = 0.5 + 3 * random();
  const timeline = Array.from({ length: seconds * 4 }, (_, at) => {
    const time = (at + 1) / 4;
    const sawtooth = (8 * (time % periodSeconds)) / periodSeconds;
    return {
      end_ms: time * 1000,
      target_resident_bytes: (100 + trendMib(time) + sawtooth + 0.2 * normal(random)) * MIB,
    };
  });
  return memoryGrowthOf(timeline, seconds * 1000);
}

test("a leak's slope is found under a collector's sawtooth and a young heap's growth", () => {
  for (let seed = 0; seed < 100; seed++) {
    const { bytesPerSecond, steady } = growthOf((time) => time + 30 * Math.min(1, time / 8), seed);
    between(bytesPerSecond / MIB, 0.9, 1.1);
    assert.ok(steady);
  }
});

test("level memory, a heap that fills and one step up are no steady climb", () => {
  const healthy = [() => 0, (time) => 80 * (1 - Math.exp(-time / 10)), (time) => (time > 37 ? 32 : 0)];
  for (let seed = 0; seed < 100; seed++) for (const trend of healthy) assert.not(growthOf(trend, seed).steady);
});

test("a short trial, or one that cannot see the memory, has no slope", () => {
  assert.equal(
    growthOf((time) => time, 1, 2),
    { bytesPerSecond: null, steady: false },
  );
  const unseen = Array.from({ length: 99 }, (_, at) => ({ end_ms: at * 250, target_resident_bytes: null }));
  assert.is(memoryGrowthOf(unseen, 60_000).bytesPerSecond, null);
});

test.run();
