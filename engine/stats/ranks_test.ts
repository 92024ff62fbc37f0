import { test } from "uvu";
import * as assert from "uvu/assert";
import { between } from "../../testing/checks.ts";
import { normal, seededRandom } from "./random.ts";
import { rankedDifference } from "./ranks.ts";

const random = seededRandom(7);
/** Samples with 2% of noise, of which the first `strays` are far out. */
const samples = (count, level, strays = 0) =>
  Array.from({ length: count }, (_, at) => level + 0.02 * normal(random) + (at < strays ? 0.6 : 0));
const howOften = (holds) => Array.from({ length: 1000 }, holds).filter(Boolean).length;

test("the interval is the one of the published tables: for ten and ten, the 24th gap from each end", () => {
  const first = Array.from({ length: 10 }, (_, at) => at);
  const second = first.map((at) => 10 * at + 10);
  assert.equal(rankedDifference(first, second, 0.05).interval, [24, 77]);
});

test("sides that are alike differ in at most 1 run in 20, also with strays, and the interval holds the truth", () => {
  for (const count of [4, 5, 10, 30]) {
    const strays = () => Array.from({ length: count }, random).filter((chance) => chance < 0.15).length;
    const alike = () => rankedDifference(samples(count, 0, strays()), samples(count, 0, strays()), 0.05);
    between(
      howOften(() => alike().p < 0.05),
      0,
      62,
    );
    between(
      howOften(() => alike().p < 0.001),
      0,
      6,
    );
    between(
      howOften(() => alike().interval.filter((end) => end > 0).length === 1),
      935,
      1000,
    );
  }
});

test("two strays in ten hide no change of 30%, even among a hundred rows", () => {
  between(
    howOften(() => rankedDifference(samples(10, 0, 2), samples(10, 0.3), 0.05).p < 0.05 / 100),
    990,
    1000,
  );
});

test("very many samples are thinned, and give the same difference", () => {
  between(rankedDifference(samples(20_000, 0), samples(20_000, 0.1), 0.05).centre, 0.099, 0.101);
});

test.run();
