import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Windows } from "./windows.ts";

test("a window's bounds are those of whole microseconds, whatever its length", () => {
  const property = fc.property(
    fc.integer({ min: 1, max: 5e6 }),
    fc.integer({ min: -1e9, max: 1e9 }),
    (lengthUs, atUs) => {
      const windows = new Windows(lengthUs / 1000);
      const startUs = Math.floor(atUs / lengthUs) * lengthUs;
      const startMs = windows.startOf(atUs / 1000);
      assert.is(startMs, startUs / 1000);
      assert.is(windows.startOf(startMs), startMs);
      assert.is(windows.shifted(startMs, 3), (startUs + 3 * lengthUs) / 1000);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("a window's results have a time inside it, even where it is shorter than a millisecond", () => {
  assert.equal([new Windows(1000).resultTime(2000), new Windows(0.1).resultTime(0.3)], [1999, 0.2]);
});

test.run();
