import { test } from "uvu";
import * as assert from "uvu/assert";
import { offsetUs } from "./clock.ts";

test("a thread that is held up while it reads the two clocks still finds their offset", () => {
  for (const heldUpAt of [0, 1, 2, 3, 4]) {
    let elapsedUs = 0;
    let readings = 0;
    const ownUs = (): number => {
      if (readings++ === heldUpAt) elapsedUs += 4000;
      return elapsedUs;
    };
    assert.is(
      offsetUs(() => 7_000_000 + elapsedUs, ownUs),
      7_000_000,
    );
  }
});

test.run();
