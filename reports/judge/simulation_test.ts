// The judge's error rates and coverage, against truths that are known because they were planted.

import { test } from "uvu";
import * as assert from "uvu/assert";
import { mean, metricFrom } from "../../engine/stats/estimate.ts";
import { changeIn, clearAmong } from "../../engine/stats/evidence.ts";
import { normal, seededRandom } from "../../engine/stats/random.ts";
import { isSettled } from "../../engine/stats/stopping_rule.ts";
import { ALPHA } from "../../engine/stats/thresholds.ts";
import { verdictOn } from "../../engine/stats/verdict.ts";
import { between } from "../../testing/checks.ts";
import { compareReports } from "../mod.ts";
import { reportFrom } from "../read/foreign.ts";

const blank = reportFrom([{ benchmark: "", params: {}, mode: "avgt", ...metricFrom([], "ns/op", "lower") }], "");
const resultOf = (forks, at) => ({ ...blank.results[0], benchmark: `b${at}`, forks, score: mean(forks.map(mean)) });
const reportOf = (suite) => ({ ...blank, results: suite.map(resultOf) });

/** The logarithm of one fork's luck. `at` counts forks in the order in which they ran. */
const NOISES = {
  normal: (random) => 0.015 * normal(random),
  "heavy tails": (random) =>
    (0.01 * normal(random)) / Math.sqrt((normal(random) ** 2 + normal(random) ** 2 + normal(random) ** 2) / 3),
  drift: (random, at) => 0.01 * normal(random) + 0.004 * at,
  "two groups": (random) => 0.005 * normal(random) + (random() < 0.3 ? 0.08 : 0),
};

/** Looks after every pair, as `compare` does, and then judges the suite as a whole. */
function live(random, noise, slowdown, benchmarks, options = {}) {
  const sides = [[], []];
  for (let benchmark = 0; benchmark < benchmarks; benchmark++) {
    const forks = [[], []];
    for (let pair = 0; pair < 30; pair++) {
      for (const [turn, side] of (pair % 2 ? [1, 0] : [0, 1]).entries())
        forks[side].push([100 * Math.exp(noise(random, 2 * pair + turn)) * (1 + side * slowdown)]);
      if (pair < 4) continue;
      const [baseline, candidate] = forks.map((own) => ({ score: 1, forks: own }));
      const change = changeIn({ kind: "pairs", baseline, candidate, floor: 0 }, ALPHA.paired);
      const clear = clearAmong([change], ALPHA.paired, benchmarks).size > 0;
      const [size, ...interval] = [change.ratio, ...change.interval].map((ratio) => 100 * (1 - ratio));
      const threshold_percent = options.thresholdPercent ?? 2;
      const verdict = verdictOn({ size, interval, clear }, threshold_percent);
      if (
        isSettled({
          verdict,
          change_percent: size,
          interval_percent: interval.sort((a, b) => a - b),
          threshold_percent,
        })
      )
        break;
    }
    for (const side of [0, 1]) sides[side].push(forks[side]);
  }
  return compareReports(reportOf(sides[0]), reportOf(sides[1]), { paired: true, ...options }).results;
}

const share = (count, happens) => Array.from({ length: count }, happens).filter(Boolean).length / count;
const alarmed = (rows) => rows.some(({ verdict }) => verdict === "worse" || verdict === "better");

for (const [name, noise] of Object.entries(NOISES)) {
  test(`live, with ${name}: identical code raises at most 1 alarm in 100, alone, at no threshold, and in a suite of 20`, () => {
    const random = seededRandom(1);
    between(
      share(1000, () => alarmed(live(random, noise, 0, 1))),
      0,
      0.01,
    );
    between(
      share(500, () => alarmed(live(random, noise, 0, 1, { thresholdPercent: 0 }))),
      0,
      0.01,
    );
    between(
      share(100, () => alarmed(live(random, noise, 0, 20))),
      0,
      0.01,
    );
  });

  test(`live, with ${name}: the interval at the stop holds the truth, and 10% is found`, () => {
    const random = seededRandom(2);
    const rows = Array.from({ length: 600 }, () => live(random, noise, 0.1, 1)[0]);
    // Where five pairs can all miss the rarer group, the interval is too narrow a little more often.
    between(
      share(600, (_, at) => rows[at].interval_percent[0] <= -10 && rows[at].interval_percent[1] >= -10),
      name === "two groups" ? 0.97 : 0.99,
      1,
    );
    between(
      share(600, (_, at) => rows[at].verdict === "worse"),
      0.99,
      1,
    );
  });
}

test("live: a real change of half the threshold is seldom called worse", () => {
  const random = seededRandom(4);
  between(
    share(1000, () => alarmed(live(random, NOISES.normal, 0.01, 1))),
    0,
    0.012,
  );
});

test("stored: intervals come from forks, so they hold the truth 95 times in 100 however steady the iterations are", () => {
  const random = seededRandom(3);
  const run = () =>
    reportOf([
      [0, 1, 2, 3, 4]
        .map(() => 100 * Math.exp(0.05 * normal(random)))
        .map((luck) => [0, 1, 2, 3, 4].map(() => luck + 0.01 * normal(random))),
    ]);
  const covers = () =>
    compareReports(run(), run()).results.every(({ interval_percent: [low, high] }) => low <= 0 && high >= 0);
  between(share(2000, covers), 0.94, 0.975);
});

test("a shift of every benchmark on one clean commit is the host's", () => {
  const [before, after] = [100, 130].map((score) => ({
    ...reportOf([1, 2, 3, 4].map(() => [[score], [score + 1], [score - 1]])),
    commit: "abc",
  }));
  const comparison = compareReports(before, after);
  assert.equal(
    [new Set(comparison.results.map(({ verdict }) => verdict)), comparison.warnings[0].code],
    [new Set(["inconclusive"]), "host_shift"],
  );
  const edited = { ...after, environment: { ...after.environment, dirty: true } };
  assert.is(compareReports(before, edited).results[0].verdict, "worse");
  assert.is(compareReports(before, { ...after, commit: "def" }).results[0].verdict, "worse");
});

test.run();
