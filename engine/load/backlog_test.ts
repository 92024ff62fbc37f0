// Seeded targets whose truth is known, at 100 to 1,000 rows a second, for 2 or 5 s, with timers that are up to 2 ms late.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between } from "../../testing/checks.ts";
import { arrivalsOf, dueTimesMs, flusher, inBatches, worker } from "../../testing/simulated_load.ts";
import { seededRandom } from "../stats/random.ts";
import { backlogOf } from "./backlog.ts";
import { fixedRate, ramp } from "./timetable.ts";

const RUNS = Number(process.env.RUNS ?? 20);
let random = seededRandom(1);
const uniform = (low, high) => low + (high - low) * random();
const spread = (low, high) => low * (high / low) ** random();

const through =
  (...stages) =>
  (dueMs) =>
    dueMs.map((atMs) => stages.reduce((nowMs, stage) => stage(nowMs), atMs));
const flushes = (periodMs) => flusher(periodMs, uniform(0, periodMs));
const stall = (ms) => [{ atMs: uniform(0, ms), forMs: spread(20, 800) }];
const slowTail = (atMs) => atMs + (random() < 0.03 ? 800 : 0);
const oneOfFour = (stage) => (atMs) => (random() < 0.25 ? stage(atMs) : atMs);
const heldFrom = (fromMs, untilMs) => (atMs) => (atMs > fromMs ? untilMs : atMs);

/** `targetOf` gets the highest rate and the trial's length. */
function simulate(targetOf, { ramps = false } = {}) {
  random = seededRandom(1);
  return Array.from({ length: RUNS }, (_, run) => {
    const rate = spread(100, 1000);
    const ms = run % 2 === 0 ? 2000 : 5000;
    const dueMs = dueTimesMs(ramps ? ramp(0, rate, ms * 1000) : fixedRate(rate), ms);
    const doneMs = targetOf(rate, ms)(dueMs).map((atMs) => atMs + uniform(0.1, 2));
    return { ...backlogOf(arrivalsOf(dueMs, doneMs)), ms };
  });
}

const shareOf = (runs, holds) => runs.filter(holds).length / runs.length;
const grows = ({ growthMsPerSecond }) => growthMsPerSecond >= 10;

const SOUND = {
  "a flush of any period up to half the trial": (_, ms) => through(flushes(spread(5, ms / 2))),
  "a flush that comes two to four times": (_, ms) => through(flushes(uniform(ms / 4, ms / 2))),
  "a flush that is seen by polling": (_, ms) => through(flushes(spread(50, ms / 2)), flushes(11)),
  "a flush that a busy host delays by up to 2% of its period": (_, ms) => {
    const periodMs = uniform(ms / 4, ms / 2);
    const flush = flushes(periodMs);
    const delaysMs = Array.from({ length: 6 }, () => uniform(0, periodMs / 50));
    return through((atMs) => flush(atMs) + delaysMs[Math.floor(flush(atMs) / periodMs)]);
  },
  "a stall, however slowly it is made up": (rate, ms) => through(worker(rate * spread(1.05, 10), stall(ms))),
  "a batch that grows to its size": (rate) => (dueMs) => inBatches(rate * spread(1.5, 10), spread(2, 100), dueMs),
  "a slow tail": () => through(slowTail),
  "holding the last rows": (_, ms) => through(heldFrom(ms * uniform(0.8, 1), ms + 500)),
};
for (const [name, targetOf] of Object.entries(SOUND)) {
  test(`${name} is no backlog`, () => {
    const runs = simulate(targetOf);
    between(shareOf(runs, grows), 0, 0.02, "the share of false alarms");
    between(
      shareOf(runs, (run) => run.shortForCycle),
      0,
      0.02,
      "the share without an answer",
    );
  });
}

const OVERLOADED = {
  "of 2%": (rate) => through(worker(rate / 1.02)),
  "of up to twenty times": (rate) => through(worker(rate / spread(1.1, 20))),
  "of 3% with a stall": (rate, ms) => through(worker(rate / 1.03, stall(ms))),
  "of 5% behind a flush": (rate, ms) => through(worker(rate / 1.05), flushes(spread(5, ms / 3))),
  "of 5% with a slow tail": (rate) => through(worker(rate / 1.05), slowTail),
  "of 5% with held rows": (rate, ms) => through(worker(rate / 1.05), heldFrom(ms, ms * 1.05 + 500)),
  "in batches that grow": (rate) => (dueMs) => inBatches(rate / spread(1.05, 4), spread(2, 100), dueMs),
  "of one partition among four": (rate) => through(oneOfFour(worker(rate / 8))),
};
for (const [name, targetOf] of Object.entries(OVERLOADED)) {
  test(`an overload ${name} is a backlog`, () =>
    between(shareOf(simulate(targetOf), grows), 0.98, 1, "the share found"));
}

test("the growth is the overload's size, with and without a flush", () => {
  for (const periodMs of [1, 400]) {
    for (const run of simulate((rate) => through(worker(rate / 1.2), flushes(periodMs))))
      between(run.growthMsPerSecond, 170, 230);
  }
});

test("a cycle that is too long for the trial raises no alarm, and is named once it outlasts the trial", () => {
  assert.is(
    shareOf(
      simulate((_, ms) => through(flushes(uniform(ms / 2, ms)))),
      grows,
    ),
    0,
  );
  const runs = simulate((_, ms) => through(flushes(uniform(ms, 2 * ms))));
  between(
    shareOf(runs, (run) => run.shortForCycle && run.growthMsPerSecond === null),
    0.9,
    1,
  );
});

test("a ramp falls behind where it passes the capacity, and not below it", () => {
  for (const excess of [1.25, 1.4, 3]) {
    for (const run of simulate((rate) => through(worker(rate / excess)), { ramps: true })) {
      assert.ok(grows(run));
      between(run.fromDueUs / 1000 / run.ms, 1 / excess - 0.1, 1 / excess + 0.1, "the share of the ramp");
    }
  }
  const below = (rate, ms) => through(worker(rate * uniform(1.01, 2)), flushes(spread(1, ms / 2)));
  assert.is(shareOf(simulate(below, { ramps: true }), grows), 0);
});

test.run();
