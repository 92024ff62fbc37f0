import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, near } from "../../../testing/checks.ts";
import { rateAt } from "../../stats/contention.ts";
import { seededRandom } from "../../stats/random.ts";
import { nextValue, scalingOf, sizingOf } from "./sizing.ts";

/** Each bracket is 5% wide, and holds the truth somewhere. */
function bracketsOf(capacityOf, values = [1, 2, 4, 8], random = () => 0.5) {
  return values.map((workers) => {
    const low = capacityOf(workers) / 1.05 ** random();
    return {
      params: { workers: String(workers) },
      sustainable_rows_per_second: low,
      unsustainable_rows_per_second: low * 1.05,
    };
  });
}

function sized(capacityOf, need, brackets = bracketsOf(capacityOf)) {
  const search = { parameter: "workers", need, brackets, tried: [] };
  for (let value = nextValue(search); value !== undefined; value = nextValue(search))
    assert.ok(search.tried.push({ value, keeps_up: capacityOf(value) >= need }) <= 14, "too many trials");
  return { ...sizingOf(search), tried: search.tried };
}

test("the value is the least that sustains the need, whatever the curve's shape", () => {
  const random = seededRandom(7);
  for (let run = 0; run < 120; run++) {
    const curve = { single: 500, contention: 0.2 * random(), crosstalk: 0.004 * random() };
    const cap = run % 2 === 0 ? Infinity : 1000 + 3000 * random();
    const capacityOf = (workers) => Math.min(cap, rateAt(curve, workers));
    const need = 0.95 * capacityOf(8) * random();
    const { value, tried } = sized(capacityOf, need, bracketsOf(capacityOf, [1, 2, 4, 8], random));
    assert.is(
      value,
      [1, 2, 3, 4, 5, 6, 7, 8].find((workers) => capacityOf(workers) >= need),
    );
    assert.ok(tried.some((trial) => trial.value === value && trial.keeps_up));
  }
});

test("a need beyond the values measured is reached, up to four times the largest", () => {
  const linear = (workers) => 500 * workers;
  assert.is(sized(linear, 6200).value, 13);
  assert.equal(sized(linear, 50_100).tried, []);
  assert.match(sized(linear, 50_100).reason, "about 101");
});

test("a curve that flattens below the need gives no value, also where the fit promised one", () => {
  const capped = (workers) => Math.min(500 * workers, 1500);
  assert.equal([sized(capped, 3000).value, sized(capped, 3000).tried], [null, []]);
  assert.match(sized(capped, 3000).reason, "flattens");
  const capsLater = sized((workers) => Math.min(500 * workers, 4200), 5000);
  assert.equal([capsLater.value, capsLater.tried.at(-1).value], [null, 32]);
});

test("a value that its bracket vouched for is not the answer if its trial fails", () => {
  const { value } = sized(
    (workers) => 450 * workers,
    1900,
    bracketsOf((workers) => 500 * workers),
  );
  assert.is(value, 5);
});

test("the fit finds a known curve, and efficiency is relative to the least value", () => {
  const truth = { single: 800, contention: 0.1, crosstalk: 0.005 };
  const { curve, points } = scalingOf(
    bracketsOf((workers) => rateAt(truth, workers), [16, 2, 4, 8]),
    "workers",
  );
  near(curve.single_rows_per_second, 800, 2);
  near(curve.contention, 0.1, 0.002);
  near(curve.crosstalk, 0.005, 0.0001);
  assert.equal([points[0].value, points[0].efficiency], [2, 1]);
  between(points[3].efficiency, 0.299, 0.301);
});

test("one bracket that a busy host has lowered changes no answer, and flattens no curve", () => {
  const linear = (workers) => 500 * workers;
  for (const disturbed of [1, 2, 4, 8]) {
    for (const share of [0.2, 0.4, 0.6]) {
      const brackets = bracketsOf((workers) => linear(workers) * (workers === disturbed ? share : 1));
      for (const need of [400, 1400, 2800, 3900, 5200])
        assert.is(sized(linear, need, brackets).value, Math.ceil(need / 500), `${disturbed} at ${share}, for ${need}`);
      if (disturbed < 8) between(scalingOf(brackets, "workers").curve.contention, 0, 0.01);
    }
  }
});

test.run();
