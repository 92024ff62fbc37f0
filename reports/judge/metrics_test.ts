import { test } from "uvu";
import * as assert from "uvu/assert";
import { thresholdOf } from "./metrics.ts";

test("a p99 must move by a quarter and by a millisecond, and an allocation by a byte", () => {
  const thresholds = [
    thresholdOf("p99", { unit: "ms", score: 100 }, 2),
    thresholdOf("p99", { unit: "us", score: 2000 }, 2),
    thresholdOf("gc.alloc.rate.norm", { unit: "B/op", score: 10 }, 2),
    thresholdOf("score", { unit: "ns/op", score: 10 }, 2),
  ];
  assert.equal(thresholds, [25, 50, 10, 2]);
});

test.run();
