import { test } from "uvu";
import * as assert from "uvu/assert";
import { between } from "../../../testing/checks.ts";
import { arrivalsOf, dueTimesMs, flusher, worker } from "../../../testing/simulated_load.ts";
import { Ledger } from "../ledger.ts";
import { fixedRate, ramp } from "../timetable.ts";
import { benchmarkPlan } from "./plan.ts";
import { initialState, nothingYet } from "./progress.ts";
import { sampleOfTrial, withoutWaitUs } from "./trial_sample.ts";

function progressOf(dueMs, doneMs, held = { rows: 0, lateUs: 0 }) {
  return {
    ...nothingYet(),
    state: { ...initialState(), held, offeredUs: dueMs.at(-1) * 1000 },
    arrivals: arrivalsOf(dueMs, doneMs),
    counts: { sent: dueMs.length, unique: dueMs.length, duplicated: 0, reordered: 0 },
    plannedRows: dueMs.length,
  };
}

const DUE_MS = dueTimesMs(fixedRate(1000), 2000);
const throughputOf = (doneMs, held) =>
  sampleOfTrial(progressOf(DUE_MS, doneMs, held), benchmarkPlan(2000), 1000).throughput_rows_per_second;

test("neither a straggler nor a flush moves the throughput of a load that is borne", () => {
  between(throughputOf(DUE_MS.map((atMs) => atMs + (atMs === 1990 ? 900 : 1))), 999, 1000);
  for (const periodMs of [50, 300, 700]) between(throughputOf(DUE_MS.map(flusher(periodMs, 600))), 999, 1000);
  // One flush, whose rows come a microsecond apart.
  between(throughputOf(DUE_MS.map((atMs) => 2100 + atMs / 1000)), 999, 1000);
});

test("an overloaded target's throughput is its capacity, however slight the overload", () => {
  for (const capacity of [300, 950, 995])
    between(throughputOf(DUE_MS.map(worker(capacity))), capacity - 1, capacity + 1);
});

test("a count is said to be matched one for one, where not every row was expected back", () => {
  const codesOf = (expectsAll) => {
    const progress = { ...progressOf(DUE_MS, DUE_MS), counted: true };
    return sampleOfTrial(progress, benchmarkPlan(2000, expectsAll), 1000).warnings.map(({ code }) => code);
  };
  assert.equal([codesOf(true), codesOf(false)], [["latency_inferred"], ["one_for_one", "latency_inferred"]]);
});

test("Weir's wait for a held row is not the target's time", () => {
  const doneMs = DUE_MS.map(worker(500)).with(-1, 4498);
  const held = { rows: 1, lateUs: 500_000 };
  between(throughputOf(doneMs, held), 499, 501);
  between(withoutWaitUs(4_498_000, progressOf(DUE_MS, doneMs, held)), 3_999_000, 4_001_000);
});

test("a ramp's verdict names the rate at which it fell behind", () => {
  const dueMs = dueTimesMs(ramp(0, 2800, 4e6), 4000);
  const sample = sampleOfTrial(progressOf(dueMs, dueMs.map(worker(2000))), benchmarkPlan(4000), [0, 2800]);
  assert.equal([sample.keeps_up, sample.offered_rate_rows_per_second], [false, 1400]);
  assert.match(sample.reason, "it fell behind from about 2,000 rows/s");
});

test("what a limiter sustains is read from its even refusals, and not from a window's turns", () => {
  function sinceErrors(refuses) {
    const ledger = new Ledger();
    ledger.begin({ fromUs: 0, durationUs: 2e6, paced: true });
    ledger.sent({ firstId: 0, duesUs: DUE_MS.map((ms) => ms * 1000) });
    for (const [id, ms] of DUE_MS.entries()) if (refuses(id)) ledger.reject(id, ms * 1000, "status 429");
    const progress = { ...progressOf(DUE_MS, DUE_MS), failures: ledger.failures };
    return sampleOfTrial(progress, benchmarkPlan(2000), 1000).throughput_since_errors_rows_per_second;
  }
  const bucket = (id) => id >= 600 && id % 5 >= 2;
  const window = (id) => id % 1000 >= 400;
  const quota = (id) => id >= 1500;
  between(sinceErrors(bucket), 399, 401);
  assert.equal([sinceErrors(window), sinceErrors(quota)], [undefined, undefined]);
});

test.run();
