import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, near } from "../../testing/checks.ts";
import { holm, independentDifference } from "./difference.ts";
import { criticalT, estimate, mean, metricFrom, sumKnown, twoSidedP, variance } from "./estimate.ts";
import { percentiles } from "./histogram.ts";
import { sequentialInterval, sequentialP } from "./sequential.ts";

/** Degrees of freedom, and Student's t at 95% and at 99% on two sides, as printed tables give it. */
const TABLE = [
  [1, 12.706, 63.657],
  [2, 4.303, 9.925],
  [5, 2.571, 4.032],
  [10, 2.228, 3.169],
  [30, 2.042, 2.75],
  [100, 1.984, 2.626],
  [1e9, 1.96, 2.576],
];

test("critical values and p-values agree with the table of Student's t", () => {
  for (const [freedom, at95, at99] of TABLE) {
    near(criticalT(0.95, freedom), at95, 6e-4);
    near(criticalT(0.99, freedom), at99, 6e-4);
    near(twoSidedP(-at95, freedom), 0.05, 1e-4);
  }
});

test("what cannot be known of too few values is not a number", () => {
  assert.equal(
    [mean([]), variance([1]), variance([1, 3]), sumKnown([null]), sumKnown([1, null, 2])],
    [Number.NaN, Number.NaN, 2, null, 3],
  );
});

test("a score's interval comes from its forks, and one fork gives none", () => {
  assert.equal(estimate([[1, 2, 3]]), { score: 2, interval: null });
  const { score, interval } = estimate([[Math.exp(-0.1)], [1, 1], [Math.exp(0.1)]]);
  near(Math.log(interval[1] / score), (4.303 * 0.1) / Math.sqrt(3), 1e-4);
  near(estimate([[0], [1], [2]]).interval[0], 1 - 4.303 / Math.sqrt(3), 1e-3);
});

test("Welch's test of two equal spreads is Student's", () => {
  // The standard error is 1, with 10 degrees of freedom.
  const { interval, p } = independentDifference(
    { count: 6, mean: 0, variance: 3 },
    { count: 6, mean: 2.228, variance: 3 },
    0.05,
  );
  near(interval[0], 0, 1e-3);
  near(p, 0.05, 1e-4);
});

test("Holm's steps stop at the first p-value that falls, and allow for the rest of a family", () => {
  assert.equal(holm([0.04, 0.01, 0.03, 0.015], 0.05), [false, true, false, true]);
  assert.equal(holm([0.01], 0.05, 10), [false]);
});

test("the sequential interval ends where the p-value is alpha, and four pairs give none", () => {
  const values = [1, 3, 2, 5, 4, 2, 3];
  const [low] = sequentialInterval(values, 0.01);
  near(sequentialP(values.map((value) => value - low)), 0.01);
  between(low, -1, 2);
  assert.equal(
    [sequentialP([9, 9.1, 9, 9.1]), sequentialInterval([9, 9.1, 9, 9.1], 0.01)[1]],
    [1, Number.POSITIVE_INFINITY],
  );
});

test("percentiles lie between the two nearest values, at JMH's ranks", () => {
  assert.equal(
    percentiles(
      [
        [20, 1],
        [10, 2],
        [30, 1],
      ],
      [0, 50, 100],
    ),
    [10, 15, 30],
  );
});

test("a share's interval stays within 0 and 1", () => {
  assert.equal(metricFrom([[0], [1], [1]], "share", "higher").interval, [0, 1]);
  const [low, high] = metricFrom([[0.5], [1], [1]], "share", "higher").interval;
  near(low, 0.308, 1e-3);
  assert.is(high, 1);
});

test.run();
