import { test } from "uvu";
import * as assert from "uvu/assert";
import { barText } from "./progress.ts";

test("the time left is a guess at first, and then follows the steps that have ended", () => {
  const work = { steps: 4, done: 0, guessMs: 10_000, lastStepEndMs: 0, elapsedMs: 0 };
  assert.is(barText(work), `${"░".repeat(24)} about 40 s left`);
  const halfway = { ...work, done: 2, lastStepEndMs: 120_000, elapsedMs: 120_000 };
  assert.is(barText(halfway), `${"█".repeat(12)}${"░".repeat(12)} about 2 min left`);
  assert.match(barText({ ...halfway, elapsedMs: 500_000 }), "about 60 s left");
  assert.match(barText({ ...work, steps: 1, elapsedMs: 11_000 }), "█░ longer than expected");
});

test.run();
