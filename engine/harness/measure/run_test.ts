import { test } from "uvu";
import * as assert from "uvu/assert";
import { costNs } from "./run.ts";

/** A slice of 100 ns on the clock, of which the main thread worked for 20. */
function sliceWith(blockedNs, helpersNs) {
  const main = { cpuNs: 20, runQueueNs: 80 - blockedNs, blockedNs };
  return [{ invocations: 1, timedNs: 100, wallNs: 100, cpuNs: 20 + helpersNs, main }];
}

test("on a shared core a fork pays for its work, its own waits and its helpers, but not for its neighbours", () => {
  const cases = [sliceWith(0, 0), sliceWith(30, 0), sliceWith(0, 15), sliceWith(30, 15)];
  assert.equal(
    cases.map((slices) => costNs(slices, true)),
    [20, 50, 35, 50],
  );
  assert.is(costNs(sliceWith(0, 0), false), 100);
});

test.run();
