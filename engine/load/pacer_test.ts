import { test } from "uvu";
import * as assert from "uvu/assert";
import { near } from "../../testing/checks.ts";
import { Ledger } from "./ledger.ts";
import { Pacer } from "./pacer.ts";
import { RecentLatencies } from "./recent_latencies.ts";
import { fixedRate, ramp } from "./timetable.ts";

test("rows keep their due times through a stall, and go in batches afterwards", () => {
  const pacer = new Pacer({ timetable: fixedRate(1000), originUs: 5000, rows: 12 });
  assert.equal(
    [pacer.beat(0, 8), pacer.beat(5000, 8)],
    [
      { kind: "sleep", untilUs: 5000 },
      { kind: "due", rows: 1, behind: 1 },
    ],
  );
  pacer.advance(1);
  assert.equal([pacer.beat(1e6, 8), pacer.dueAtUs()], [{ kind: "due", rows: 8, behind: 11 }, 6000]);
  pacer.advance(8);
  assert.equal(pacer.beat(1e6, 8), { kind: "due", rows: 3, behind: 3 });
  pacer.advance(3);
  assert.equal(pacer.beat(1e6, 8), { kind: "ended" });
});

test("subtasks share a timetable's rows, and less than a batch lingers", () => {
  const pacer = new Pacer({ timetable: fixedRate(1e6), originUs: 0, firstIndex: 1, stride: 3, lingerUs: 1000 });
  assert.equal(pacer.beat(7, 100), { kind: "due", rows: 3, behind: 7 });
  pacer.advance(3);
  assert.equal(
    [pacer.index, pacer.beat(20, 100), pacer.beat(400, 100)],
    [10, { kind: "sleep", untilUs: 1007 }, { kind: "due", rows: 100, behind: 391 }],
  );
});

test("a falling ramp still gives its last rows long after its end", () => {
  const pacer = new Pacer({ timetable: ramp(1000, 0, 1e6), originUs: 0, rows: 500 });
  assert.equal(pacer.beat(5e6, 1000), { kind: "due", rows: 500, behind: 500 });
});

test("recent latencies forget what is older than their span", () => {
  const recent = new RecentLatencies(1000);
  recent.add([90_000], 0);
  recent.add([1000, 2000, 2000], 800);
  near(recent.percentilesMs([100], 900)[0], 90, 0.1);
  assert.equal([recent.percentilesMs([25, 100], 1500), recent.percentilesMs([50], 1900)], [[1, 2], [null]]);
});

test("the ledger tells rows that came, came twice and came out of order, also across its pages", () => {
  const ledger = new Ledger();
  ledger.begin({ fromUs: 0, durationUs: null, paced: false });
  ledger.sent({ firstId: 0, duesUs: Array(70_000).fill(1) });
  for (let id = 1; id < 69_999; id++) ledger.receive(id, 1, 2);
  for (const id of [0, 5, 69_000]) ledger.receive(id, 1, 2);
  assert.equal(ledger.counts, { sent: 70_000, unique: 69_999, duplicated: 2, reordered: 1 });
});

test("a row of the warm-up that comes back late is not measured", () => {
  const ledger = new Ledger();
  ledger.sent({ firstId: 0, duesUs: [500] });
  ledger.begin({ fromUs: 1000, durationUs: null, paced: true });
  ledger.sent({ firstId: 1, duesUs: [1000] });
  ledger.receive(0, 500, 9000);
  ledger.receive(1, 1000, 1200);
  const { rows, maxLatencyUs } = ledger.recorder.arrivals;
  assert.equal([rows, maxLatencyUs, ledger.total.received], [1, 200, 2]);
});

test.run();
