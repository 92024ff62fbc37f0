import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { seededRandom } from "../stats/random.ts";
import { LatencyRecorder } from "./latency_recorder.ts";
import { makeSample } from "./sample.ts";
import { fixedRate, ramp } from "./timetable.ts";

/** Ten seconds at 1,000 rows a second, dealt out to some sinks. */
function sampleOf(latencyMsAt, { sinks = 1, rows = 10_000, ...facts } = {}) {
  const recorders = Array.from({ length: sinks }, () => new LatencyRecorder(rows));
  const arrivals = Array.from({ length: rows }, (_, index) => [index, (index + latencyMsAt(index)) * 1000]);
  for (const [index, atUs] of arrivals.sort((a, b) => a[1] - b[1])) {
    const recorder = recorders[Math.floor((index * sinks) / rows)];
    recorder.arrived(1, atUs);
    recorder.record(index, index * 1000, atUs);
  }
  const parts = recorders.map((recorder) => structuredClone(recorder.arrivals));
  return makeSample(parts, { offeredRowsPerSecond: 1000, expectedRows: rows, ...facts });
}

const near = (actual, expected, share = 0.002) =>
  assert.ok(Math.abs(actual - expected) <= Math.abs(expected) * share + 0.001, `${actual} is not ${expected}`);

test("percentiles match those of the sorted latencies, from microseconds to a minute", () => {
  const random = seededRandom(1);
  const latencies = Array.from({ length: 10_000 }, () => 0.001 * 5e7 ** random());
  const sample = sampleOf((index) => latencies[index]);
  const rank = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
  near(sample.event_time_latency_p50_ms, rank(latencies, 0.5));
  near(sample.event_time_latency_p95_ms, rank(latencies, 0.95));
  near(sample.event_time_latency_p99_ms, rank(latencies, 0.99));
  near(sample.event_time_latency_max_ms, rank(latencies, 1), 0);
  near(sample.first_half_p99_ms, rank(latencies.slice(0, 5000), 0.99));
  near(sample.second_half_p99_ms, rank(latencies.slice(5000), 0.99));
});

test("several sinks give the sample of one", () => {
  const latencyMsAt = (index) => 1 + (index % 97) + Math.floor(index / 50);
  assert.equal(sampleOf(latencyMsAt, { sinks: 5 }), sampleOf(latencyMsAt));
});

test("a harmless rise from 0.3 to 0.6 ms fails the guardrail and keeps up", () => {
  const sample = sampleOf((index) => (index < 5000 ? 0.3 : 0.6));
  near(sample.latency_growth_ratio, 1.6 / 1.3);
  near(sample.throughput_rows_per_second, 1000);
  assert.equal([sample.sustainable, sample.keeps_up], [false, true]);
});

test("a 5% overload on a slow pipeline passes the guardrail and does not keep up", () => {
  const sample = sampleOf((index) => 700 + index * 0.05, { rows: 4000 });
  near(sample.backlog_growth_ms_per_second, 50);
  assert.equal([sample.sustainable, sample.keeps_up], [true, false]);
});

test("a stall near the end shows in p99 and is no trend", () => {
  const stalled = (index) => (index >= 9000 && index < 9500 ? 9501 - index : 1);
  const sample = sampleOf(stalled);
  near(sample.event_time_latency_p99_ms, 401);
  assert.equal([sample.backlog_growth_ms_per_second, sample.keeps_up], [0, true]);
  assert.is(sampleOf(stalled, { p99LimitMs: 50 }).keeps_up, false);
});

test("a percentile past a minute is clamped, and one stray row is only counted", () => {
  const late = sampleOf((index) => (index % 20 === 0 ? 90_000 : 1), { p99LimitMs: 1e6 });
  assert.equal([late.event_time_latency_p99_ms, late.event_time_latency_max_ms], [60_000, 90_000]);
  assert.equal([late.latency_percentiles_clamped, late.latency_overflow_rows, late.sustainable], [true, 500, false]);
  const stray = sampleOf((index) => (index === 7 ? 90_000 : 1));
  assert.equal([stray.latency_percentiles_clamped, stray.latency_overflow_rows], [false, 1]);
});

test("a run that lost a row is neither sustainable nor keeping up", () => {
  const sample = sampleOf(() => 1, { expectedRows: 10_001 });
  assert.equal([sample.complete, sample.sustainable, sample.keeps_up], [false, false, false]);
});

test("an unpaced run has a throughput and no latency", () => {
  const recorder = new LatencyRecorder(3000);
  for (const atUs of [5000, 6000, 7000]) recorder.arrived(1000, atUs);
  const sample = makeSample([recorder.arrivals], { offeredRowsPerSecond: 0, expectedRows: 3000, cpuTimeUs: 600 });
  assert.equal([sample.throughput_rows_per_second, sample.cpu_time_ns_per_row], [1e6, 200]);
  assert.equal([sample.event_time_latency_max_ms, sample.sustainable, sample.keeps_up], [null, null, null]);
});

test("a row counts as due from its due time on, at a fixed rate and on a ramp", () => {
  const rate = fc.integer({ min: 1, max: 100_000 });
  const property = fc.property(rate, rate, fc.nat(99), (from, to, percent) => {
    const index = Math.floor((Math.min(from, to) * percent) / 100);
    for (const schedule of [fixedRate(from), ramp(from, to, 1e6)]) {
      assert.is(schedule.rowsDue(schedule.dueUs(index) + 0.01), index + 1);
      assert.is(schedule.rowsDue(schedule.dueUs(index) - 0.01), index);
    }
  });
  fc.assert(property, { seed: 1 });
  assert.is(ramp(1000, 3000, 2e6).rowsDue(2e6 - 1), 4000);
});

test("a steady latency keeps up only within the objective", () => {
  const recorder = new LatencyRecorder(100);
  for (let index = 0; index < 100; index++) {
    recorder.arrived(1, 1000 * index + 50_000);
    recorder.record(index, 1000 * index, 1000 * index + 50_000);
  }
  const keepsUp = (p99LimitMs) =>
    makeSample([recorder.arrivals], { offeredRowsPerSecond: 1000, expectedRows: 100, p99LimitMs }).keeps_up;
  assert.equal([keepsUp(49), keepsUp(51)], [false, true]);
});

test.run();
