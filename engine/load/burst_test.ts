import { standardDeviation } from "simple-statistics";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, near } from "../../testing/checks.ts";
import { worker } from "../../testing/simulated_load.ts";
import { seededRandom } from "../stats/random.ts";
import { burstOf } from "./burst.ts";
import { poisson } from "./poisson.ts";
import { StepLedger } from "./step_ledger.ts";
import { fixedRate, inBatches, rowsIn, stepped } from "./timetable.ts";

const flat = (...pairs) => pairs.map(([rate, seconds]) => ({ from: rate, to: rate, durationMs: seconds * 1000 }));

/** `serve` gives the time at which a row comes back, or null if it fails. */
function burst(steps, serve, objectiveMs = 100) {
  const ledger = new StepLedger(steps, objectiveMs);
  const timetable = stepped(steps);
  for (let row = 0; row < rowsIn(steps); row++) {
    const dueUs = timetable.dueUs(row);
    const doneMs = serve(dueUs / 1000);
    ledger.sent(dueUs);
    if (doneMs === null) ledger.failed(dueUs);
    else ledger.received(dueUs, doneMs * 1000);
  }
  return burstOf(steps, ledger.tallies, true);
}

test("recovery is the time that a queue takes to drain to the objective", () => {
  // 900 rows pile up, 20 may stay, and 100 go each second.
  const { steps, recovery_ms } = burst(flat([100, 5], [500, 3], [100, 20]), worker(200));
  near(recovery_ms, 8800, 40);
  assert.equal(
    steps.map((step) => step.sent_rows),
    [500, 1500, 2000],
  );
  near(steps[1].throughput_rows_per_second, 200, 1);
  near(steps[1].max_ms, 4500, 10);
});

test("recovery is 0 without an overload, null if the load ends first, and the longest of several", () => {
  assert.is(burst(flat([100, 1], [150, 1], [100, 2]), worker(200)).recovery_ms, 0);
  assert.is(burst(flat([100, 1], [500, 3], [100, 5]), worker(200)).recovery_ms, null);
  assert.is(burst(flat([100, 1], [500, 3]), worker(200)).recovery_ms, null);
  near(burst(flat([500, 2], [100, 10], [500, 1], [100, 10]), worker(200)).recovery_ms, 5800, 40);
  assert.not("recovery_ms" in burst(flat([50, 1], [100, 1]), worker(200)));
});

test("a target that serves new rows first has not recovered until the overload's rows are done", () => {
  const newestFirst = (atMs) => (atMs >= 1500 && atMs < 2000 ? 6100 : atMs + 1);
  assert.is(burst(flat([100, 1], [500, 1], [100, 6]), newestFirst).recovery_ms, 4000);
});

test("a target has not recovered while its rows fail, however fast", () => {
  const breaker = (atMs) => (atMs >= 1000 && atMs < 4000 ? null : atMs + 1);
  const { steps, recovery_ms } = burst(flat([100, 1], [500, 1], [100, 6]), breaker);
  near(recovery_ms, 2000, 20);
  assert.equal(
    steps.map((step) => step.failed_rows),
    [0, 500, 200],
  );
});

test("every timetable's two answers agree, through ramps, pauses, random gaps and batches", () => {
  const random = seededRandom(3);
  const rate = () => (random() < 0.25 ? 0 : Math.ceil(300 * random()));
  for (let run = 0; run < 60; run++) {
    const steps = Array.from({ length: 4 }, () => ({ from: rate(), to: rate(), durationMs: 100 + 900 * random() }));
    const rows = Math.ceil(rowsIn(steps));
    const endUs = 1000 * steps.reduce((sum, step) => sum + step.durationMs, 0);
    for (const timetable of [stepped(steps), poisson(stepped(steps), rows, run), inBatches(stepped(steps), 7)])
      for (let row = 0; row < rows; row++) {
        const dueUs = timetable.dueUs(row);
        between(dueUs, row === 0 ? 0 : timetable.dueUs(row - 1), endUs);
        assert.ok(
          timetable.rowsDue(dueUs + 1) > row && timetable.rowsDue(dueUs - 1) <= row,
          `row ${row} of run ${run}`,
        );
      }
  }
});

test("random gaps keep the mean rate, spread as exponential ones do, and follow their seed", () => {
  const rows = 50_000;
  const timesOf = (seed) => {
    const timetable = poisson(fixedRate(1000), rows, seed);
    return Array.from({ length: rows }, (_, row) => timetable.dueUs(row));
  };
  const times = timesOf(1);
  near(times.at(-1) / rows, 1000, 1);
  near(standardDeviation(times.slice(1).map((time, at) => time - times[at])), 1000, 20);
  assert.is(timesOf(1)[777], times[777]);
  assert.is.not(timesOf(2)[777], times[777]);
});

test.run();
