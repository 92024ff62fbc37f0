import { test } from "uvu";
import * as assert from "uvu/assert";
import { between } from "../../testing/checks.ts";
import { seededRandom } from "../stats/random.ts";
import { bracketOf, nextTrial } from "./capacity_search.ts";

/** `wrongAt` is the one trial whose verdict is reversed. */
function search(capacity, { wrongAt = -1, hints = true, ceiling = Infinity, ...options } = {}) {
  const trials = [];
  const settings = { precisionPercent: 5, maxRate: Infinity, confirm: false, ...options };
  for (let step = nextTrial(trials, settings); step; step = nextTrial(trials, settings)) {
    const { rate, purpose } = step;
    const sample = { throughput_rows_per_second: Math.min(rate, capacity, ceiling), expected_rows: hints ? 1 : null };
    const keeps_up =
      rate <= Math.min(capacity * (purpose === "confirm" ? 0.8 : 1), ceiling) !== (trials.length === wrongAt);
    assert.ok(
      trials.push({ rate_rows_per_second: rate, purpose, keeps_up, driver_limited: rate > ceiling, sample }) < 60,
    );
  }
  return bracketOf(trials);
}

test("the bracket holds the true capacity, whichever one trial was wrong", () => {
  const random = seededRandom(1);
  for (let run = 0; run < 600; run++) {
    const capacity = 50 * 20_000 ** random();
    const bracket = search(capacity, { wrongAt: (run % 15) - 1, hints: run % 2 === 0 });
    between(bracket.sustainable_rows_per_second, capacity / 1.0501, capacity);
    between(bracket.unsustainable_rows_per_second, capacity, capacity * 1.0501);
  }
});

test("the driver's limit and --max-rate leave the upper end open, and a long trial outweighs short ones", () => {
  const limited = search(1e9, { ceiling: 50_000 });
  assert.equal([limited.driver_limited, limited.unsustainable_rows_per_second], [true, null]);
  const capped = search(1e9, { maxRate: 3000 });
  assert.equal(
    [
      Math.max(...capped.trials.map((trial) => trial.rate_rows_per_second)),
      capped.sustainable_rows_per_second,
      capped.unsustainable_rows_per_second,
    ],
    [3000, 3000, null],
  );
  between(search(10_000, { confirm: true }).sustainable_rows_per_second, 7600, 8000);
});

test.run();
