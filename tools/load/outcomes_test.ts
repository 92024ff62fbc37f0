import { test } from "uvu";
import * as assert from "uvu/assert";
import { countLatency, createCounts } from "../../engine/load/latency_counts.ts";
import { fixedRate } from "../../engine/load/timetable.ts";
import { benchmarkPlan } from "../../engine/load/trial/plan.ts";
import { initialState, nothingYet } from "../../engine/load/trial/progress.ts";
import { sampleOfTrial } from "../../engine/load/trial/trial_sample.ts";
import { arrivalsOf, dueTimesMs, worker } from "../../testing/simulated_load.ts";
import { exitCodeOf } from "../cli/exit_code.ts";
import { outcomeOfFeed } from "./outcomes.ts";

/** Of 1,000 rows/s for 2 s, offered to a target with this capacity. */
function exitCodeAt(capacity, seen = {}) {
  const dueMs = dueTimesMs(fixedRate(1000), 2000);
  const counts = { sent: 2000, unique: 2000, duplicated: 0, reordered: 0 };
  const progress = { ...nothingYet(), arrivals: arrivalsOf(dueMs, dueMs.map(worker(capacity))), counts, ...seen };
  return exitCodeOf(outcomeOfFeed(sampleOfTrial(progress, benchmarkPlan(2000), 1000)));
}

test("a feed ends with 1 if the target fell behind or failed, and with 2 if Weir was the limit", () => {
  const ownLateness = createCounts();
  countLatency(ownLateness, 2e6);
  assert.is(exitCodeAt(2000), 0);
  assert.is(exitCodeAt(500), 1);
  assert.is(exitCodeAt(500, { ownLateness }), 2);
  assert.is(exitCodeAt(500, { ownLateness, state: { ...initialState(), failure: "it threw" } }), 1);
});

test.run();
